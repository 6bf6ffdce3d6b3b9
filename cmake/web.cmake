# Builds the page into the server: the files of web/, Plotly from its Python package, and CodeMirror from npm.
set(plotly ${generated}/plotly.min.js.gz)
file(MAKE_DIRECTORY ${generated})
execute_process(COMMAND ${Python_EXECUTABLE} -c [[
import gzip, importlib.resources, sys
script = importlib.resources.files("plotly") / "package_data/plotly.min.js"
sys.stdout.buffer.write(gzip.compress(script.read_bytes(), mtime=0))
]] OUTPUT_FILE ${plotly} COMMAND_ERROR_IS_FATAL ANY)

# The lock file pins each package by its checksum. They are fetched again only when a file of that folder changes.
set(codemirror ${generated}/codemirror.js)
file(GLOB editor_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/codemirror/*.js*)
foreach(path IN LISTS editor_files)
  file(SHA1 ${path} digest)
  string(APPEND editor_digests ${digest})
endforeach()
if(NOT EXISTS ${codemirror} OR NOT editor_digests STREQUAL SKIMDEX_EDITOR_DIGESTS)
  find_program(SKIMDEX_NPM npm REQUIRED)
  set(editor ${generated}/codemirror)
  file(REMOVE_RECURSE ${editor})
  file(COPY ${editor_files} DESTINATION ${editor})
  execute_process(COMMAND ${SKIMDEX_NPM} ci --ignore-scripts --prefer-offline --no-audit --no-fund --no-update-notifier
                  WORKING_DIRECTORY ${editor} OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  file(READ ${editor}/node_modules/@codemirror/view/LICENSE licence)
  execute_process(COMMAND node_modules/.bin/esbuild exports.js --bundle --minify --format=esm --log-level=warning
                          "--banner:js=/* CodeMirror\n${licence}*/" --outfile=${codemirror}
                  WORKING_DIRECTORY ${editor} COMMAND_ERROR_IS_FATAL ANY)
  set(SKIMDEX_EDITOR_DIGESTS ${editor_digests} CACHE INTERNAL "")
endif()

file(GLOB web_files LIST_DIRECTORIES false CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${web_files} ${editor_files})
foreach(path IN LISTS web_files ITEMS ${plotly} ${codemirror})
  cmake_path(GET path FILENAME name)
  string(MAKE_C_IDENTIFIER skimdex_web_${name} symbol)
  file(SIZE ${path} size)
  # With the digest in the source, the compiler and its cache see each change.
  file(SHA1 ${path} digest)
  string(APPEND web_data "asm(R\"(.pushsection .rodata; ${symbol}: .incbin \"${path}\"; .popsection)\");\n"
         "extern \"C\" [[gnu::visibility(\"hidden\")]] const char ${symbol}[];\n")
  string(APPEND web_table "{\"${name}\", \"${digest}\", {${symbol}, ${size}}},\n")
endforeach()
file(CONFIGURE OUTPUT ${generated}/web_data.inc CONTENT "@web_data@" @ONLY)
file(CONFIGURE OUTPUT ${generated}/web_table.inc CONTENT "@web_table@" @ONLY)
target_include_directories(skimdex_server PRIVATE ${generated})
