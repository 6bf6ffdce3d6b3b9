// Who is signed in. The token and the drafts last as long as the tab, and go when their user does.
import { byId } from "./dom.js";
import { errorOf, reach } from "./network.js";

const TOKEN_KEY = "skimdex-token";
const USER_KEY = "skimdex-user";
let login = null;

export const currentToken = () => sessionStorage.getItem(TOKEN_KEY);

function showUser() {
  const user = sessionStorage.getItem(USER_KEY);
  byId("account").hidden = user === null;
  byId("user").textContent = user;
}

/** Loads the page anew, so that nothing of the last user stays in it. Requests that wait for it are never sent. */
function startOver() {
  history.replaceState(null, "", location.pathname);
  location.reload();
  return new Promise(() => {});
}

function typedToken(cause) {
  byId("login-cause").textContent = cause;
  byId("login").showModal();
  return new Promise((resolve) => {
    byId("login").onclose = () => {
      // A header holds no other characters.
      resolve(byId("token").value.trim().replace(/[^!-~]/g, "?"));
      byId("token").value = "";
    };
  });
}

async function signIn() {
  const last = sessionStorage.getItem(USER_KEY);
  let cause = last === null ? "This server needs a token. Its operator can give you one." : `The token of ${last} is no longer known.`;
  for (;;) {
    const token = await typedToken(cause);
    if (!token) continue;
    const answer = await reach("api/v1/user", { token });
    if (answer.status !== 200) {
      cause = answer.status === 401 ? "That token is not known." : errorOf(answer).message;
      continue;
    }
    const user = JSON.parse(answer.text).user ?? "";
    if (user !== last) sessionStorage.clear();
    sessionStorage.setItem(TOKEN_KEY, token);
    sessionStorage.setItem(USER_KEY, user);
    return last === null || last === user ? showUser() : startOver();
  }
}

/** All requests that are refused meanwhile wait for the same answer. */
export const askForToken = () => (login ??= signIn().finally(() => (login = null)));

function signOut() {
  sessionStorage.clear();
  startOver();
}

/** The server may have been started again with other tokens, or with none. */
async function confirmUser() {
  const { status, text } = await reach("api/v1/user", { token: currentToken() });
  if (status === 200 && JSON.parse(text).user !== sessionStorage.getItem(USER_KEY)) signOut();
}

byId("sign-out").onclick = signOut;
// A page that Back brings out of the browser's memory may be that of an earlier user.
addEventListener("pageshow", (event) => event.persisted && location.reload());
showUser();
if (currentToken()) confirmUser();
