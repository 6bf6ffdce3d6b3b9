# Builds the page into the server: the files of web/, and Plotly from its Python package.
set(plotly ${generated}/plotly.min.js.gz)
file(MAKE_DIRECTORY ${generated})
execute_process(COMMAND ${Python_EXECUTABLE} -c [[
import gzip, importlib.resources, sys
script = importlib.resources.files("plotly") / "package_data/plotly.min.js"
sys.stdout.buffer.write(gzip.compress(script.read_bytes(), mtime=0))
]] OUTPUT_FILE ${plotly} COMMAND_ERROR_IS_FATAL ANY)

file(GLOB web_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${web_files})
foreach(path IN LISTS web_files ITEMS ${plotly})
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
