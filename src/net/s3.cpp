#include "net/s3.h"

#include <ctime>
#include <pugixml.hpp>
#include <sstream>

#include "base/checksum.h"
#include "base/environment.h"
#include "net/address.h"
#include "net/retry.h"
#include "net/web_file.h"

namespace skimdex::net {
namespace {

constexpr std::string_view kS3Advice =
    "skimdex takes them from AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN";
/// Identifies an object's writer, so that one whose response was lost can tell whether the object is its own.
constexpr const char* kWriterHeader = "x-amz-meta-skimdex-writer";

std::string first_set(std::initializer_list<const char*> names, std::string by_default = {}) {
  for (const char* name : names) {
    if (std::string value = env_variable(name); !value.empty()) return value;
  }
  return by_default;
}

pugi::xml_document xml_in(const std::string& text) {
  pugi::xml_document document;
  document.load_buffer(text.data(), text.size());
  return document;
}

std::string xml_field(const std::string& text, const char* name) {
  return xml_in(text).document_element().child_value(name);
}

/// S3 may report a failure inside an answer of status 200.
bool has_succeeded(const Http::Outcome& outcome) {
  return outcome.status / 100 == 2 && outcome.text.find("<Error>") == std::string::npos;
}

std::int64_t iso_time(const char* text) {
  std::tm time{};
  return ::strptime(text, "%Y-%m-%dT%H:%M:%S", &time) != nullptr ? ::timegm(&time) : INT64_MAX;
}

}  // namespace

class Bucket::Object final : public RemoteFile {
 public:
  Object(std::shared_ptr<const Bucket> bucket, const std::string& key)
      : bucket_(std::move(bucket)), url_(bucket_->url_of(key)) {
    RangeAnswer start = get({0, 1});
    etag_ = start.outcome.headers["etag"];
    set_stamp(start.file_bytes, etag_);
  }

  std::string read(EntryRange bytes) override {
    RangeAnswer answer = get(bytes);
    if (answer.file_bytes != stamp().size_bytes || answer.outcome.headers["etag"] != etag_)
      fail(ErrorCode::kSourceChanged, "it changed while it was read");
    return std::move(answer.bytes);
  }

 private:
  [[nodiscard]] RangeAnswer get(EntryRange bytes) const {
    RangeAnswer answer;
    with_retries(server_of(url_), [&] {
      answer = get_range(bucket_->http_, url_, bytes);
      if (!answer.is_read) bucket_->fail_for(answer.outcome);
    });
    return answer;
  }

  std::shared_ptr<const Bucket> bucket_;
  std::string url_;
  std::string etag_;
};

std::shared_ptr<const Bucket> Bucket::of(const std::string& address) {
  const std::string name(server_of(address).substr(std::string_view("s3://").size()));
  if (name.empty() || url_encoded(name) != name) fail(ErrorCode::kBadRequest, "'{}' is no name of a bucket", name);
  Http::Settings settings{storage_timeout()};
  settings.trusted_file = first_set({"AWS_CA_BUNDLE", "SKIMDEX_CA_FILE"});
  settings.aws_region = checked_credential(first_set({"AWS_REGION", "AWS_DEFAULT_REGION"}, "us-east-1"), "AWS_REGION");
  settings.aws_key = env_credential("AWS_ACCESS_KEY_ID");
  settings.aws_secret = env_credential("AWS_SECRET_ACCESS_KEY");
  if (settings.aws_key.empty() != settings.aws_secret.empty())
    fail(ErrorCode::kBadRequest, "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither");
  const std::string token = env_credential("AWS_SESSION_TOKEN");
  if (!token.empty()) settings.headers.push_back("x-amz-security-token: " + token);

  std::string url = first_set({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  if (!url.empty() && !is_url(url))
    fail(ErrorCode::kBadRequest, "AWS_ENDPOINT_URL is '{}', and must start with https:// or http://", url);
  while (url.ends_with('/')) url.pop_back();
  // Amazon's certificates do not cover a bucket name with dots as part of the host.
  url = !url.empty() ? url + "/" + name
        : name.find('.') == std::string::npos
            ? fmt::format("https://{}.s3.{}.amazonaws.com", name, settings.aws_region)
            : fmt::format("https://s3.{}.amazonaws.com/{}", settings.aws_region, name);

  // Connections stay open while the settings stay the same.
  struct Buckets {
    std::mutex mutex;
    std::map<std::string, std::pair<std::string, std::shared_ptr<const Bucket>>> known;
  };
  static const PerProcess<Buckets> kBuckets;
  Buckets& buckets = kBuckets.get();
  const std::string key = fmt::format("{} {} {} {} {} {}", url, settings.aws_region, settings.aws_key,
                                      settings.aws_secret, token, settings.trusted_file);
  const std::scoped_lock lock(buckets.mutex);
  auto& known = buckets.known[name];
  if (known.first != key) known = {key, std::make_shared<const Bucket>(name, url, std::move(settings))};
  return known.second;
}

std::string Bucket::key_in(const std::string& address) {
  return address.substr(std::min(address.size(), server_of(address).size() + 1));
}

Bucket::Bucket(std::string name, std::string url, Http::Settings settings)
    : name_(std::move(name)), url_(std::move(url)), http_(std::move(settings)) {}

std::string Bucket::url_of(std::string_view key) const {
  std::string url = url_;
  for (std::size_t begin = 0; begin <= key.size();) {
    const std::size_t end = std::min(key.find('/', begin), key.size());
    const std::string_view part = key.substr(begin, end - begin);
    // libcurl would resolve these segments, and so reach another object.
    if (part == "." || part == "..") fail(ErrorCode::kBadRequest, "a key in S3 must not have the folders . or ..");
    url += '/' + url_encoded(part);
    begin = end + 1;
  }
  return url;
}

Http::Outcome Bucket::send(Http::Request request) const {
  if (request.method == "PUT" || request.method == "POST")
    request.headers.emplace_back("Content-Type: application/octet-stream");
  std::string body;
  Http::Outcome outcome = http_.request(request, [&](std::string_view bytes) { body += bytes; });
  if (outcome.status == 200) outcome.text = std::move(body);
  return outcome;
}

Http::Outcome Bucket::send_with_retries(const Http::Request& request) const {
  Http::Outcome outcome;
  with_retries(server_of(url_), [&] {
    outcome = send(request);
    if (!has_succeeded(outcome)) fail_for(outcome);
  });
  return outcome;
}

void Bucket::fail_for(const Http::Outcome& outcome) const {
  const std::string code = outcome.status == 0 ? "" : xml_field(outcome.text, "Code");
  if (code == "NoSuchBucket") fail(ErrorCode::kBadRequest, "{} has no bucket {}", server_of(url_), name_);
  if (code == "ExpiredToken" || code == "InvalidToken") fail_denied(server_of(url_), code, kS3Advice);
  if (const auto region = outcome.headers.find("x-amz-bucket-region");
      region != outcome.headers.end() && (outcome.status == 301 || code == "AuthorizationHeaderMalformed")) {
    fail(ErrorCode::kBadRequest, "the bucket {} lies in another region; set AWS_REGION={}", name_, region->second);
  }
  if (outcome.status == 200 || code == "RequestTimeout")
    fail(ErrorCode::kUnreachable, "{} cannot be reached: {}", server_of(url_), code);
  skimdex::net::fail_for(outcome, server_of(url_), code, kS3Advice);
}

std::unique_ptr<RemoteFile> Bucket::open(const std::string& key) const {
  if (key.empty() || key.ends_with('/')) throw FileMissing();
  return std::make_unique<Object>(shared_from_this(), key);
}

std::vector<Bucket::Listed> Bucket::list(const std::string& prefix, bool is_deep) const {
  std::vector<Listed> objects;
  std::string next;
  do {
    Http::Outcome page = send_with_retries({fmt::format(
        "{}/?{}{}list-type=2&prefix={}", url_, next.empty() ? "" : "continuation-token=" + url_encoded(next) + "&",
        is_deep ? "" : "delimiter=%2F&", url_encoded(prefix))});
    const pugi::xml_document document = xml_in(page.text);
    const pugi::xml_node result = document.child("ListBucketResult");
    next = result.child_value("NextContinuationToken");
    const bool has_more = result.child("IsTruncated").text().as_bool();
    if (!result || (has_more && next.empty()))
      fail(ErrorCode::kFailed, "{} does not list the bucket {} as S3 does", server_of(url_), name_);
    if (!has_more) next.clear();
    const std::int64_t now = http_time(page.headers["date"]);
    for (const pugi::xml_node object : result.children("Contents")) {
      const std::int64_t made = iso_time(object.child_value("LastModified"));
      const std::string key = object.child_value("Key");
      // Some tools mark folders with such keys.
      if (key.ends_with('/')) continue;
      objects.push_back(
          {key, object.child("Size").text().as_ullong(), std::chrono::seconds(now - std::min(now, made))});
    }
  } while (!next.empty());
  return objects;
}

void Bucket::put(const std::string& key, std::string_view bytes) const {
  send_with_retries({url_of(key), "PUT", {}, bytes});
}

std::optional<std::string> Bucket::writer_of(const std::string& key) const {
  RangeAnswer answer = get_range(http_, url_of(key), {0, 1});
  if (answer.outcome.status == 404) return std::nullopt;
  if (!answer.is_read) fail_for(answer.outcome);
  return answer.outcome.headers[kWriterHeader];
}

bool Bucket::put_new(const std::string& key, std::string_view bytes) const {
  const std::string writer = unique_name();
  bool is_own = false;
  with_retries(server_of(url_), [&] {
    const Http::Outcome outcome =
        send({url_of(key), "PUT", {"If-None-Match: *", fmt::format("{}: {}", kWriterHeader, writer)}, bytes});
    is_own = has_succeeded(outcome);
    if (is_own) return;
    if (outcome.status != 412 && outcome.status != 409) fail_for(outcome);
    // An earlier try may have succeeded, or another writer's upload is still under way, and may yet fail.
    const std::optional<std::string> winner = writer_of(key);
    if (!winner) fail(ErrorCode::kUnreachable, "{} neither takes nor holds {}", server_of(url_), key);
    is_own = *winner == writer;
  });
  return is_own;
}

void Bucket::remove(const std::string& key) const {
  try {
    send_with_retries({url_of(key), "DELETE"});
  } catch (const FileMissing&) {
    return;
  }
}

Bucket::MultipartUpload Bucket::start_multipart_upload(const std::string& key) const {
  return {key, xml_field(send_with_retries({url_of(key) + "?uploads=", "POST"}).text, "UploadId")};
}

void Bucket::add_part(MultipartUpload& parts, std::string_view bytes) const {
  const std::string url =
      fmt::format("{}?partNumber={}&uploadId={}", url_of(parts.key), parts.etags.size() + 1, url_encoded(parts.id));
  parts.etags.push_back(send_with_retries({url, "PUT", {}, bytes}).headers["etag"]);
}

void Bucket::complete(const MultipartUpload& parts, std::uint64_t size_bytes) const {
  pugi::xml_document document;
  pugi::xml_node list = document.append_child("CompleteMultipartUpload");
  for (std::size_t i = 0; i < parts.etags.size(); ++i) {
    pugi::xml_node part = list.append_child("Part");
    part.append_child("PartNumber").text() = i + 1;
    part.append_child("ETag").text() = parts.etags[i].c_str();
  }
  std::ostringstream body;
  document.save(body);
  try {
    send_with_retries({url_of(parts.key) + "?uploadId=" + url_encoded(parts.id), "POST", {}, body.view()});
  } catch (const FileMissing&) {
    // An earlier try, whose response was lost, may have completed the upload.
    if (open(parts.key)->stamp().size_bytes != size_bytes) throw;
  }
}

void Bucket::abandon(const MultipartUpload& parts) const noexcept {
  try {
    std::ignore = send({url_of(parts.key) + "?uploadId=" + url_encoded(parts.id), "DELETE"});
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace skimdex::net
