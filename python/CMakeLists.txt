execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# nanobind's own sources are not written for our warnings, or to be joined.
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS batches.cpp core.cpp columns.cpp packs.cpp
                    verbs.cpp)
set_target_properties(_core PROPERTIES UNITY_BUILD ON)
target_link_libraries(_core PRIVATE skimdex_verbs)
target_compile_definitions(_core PRIVATE SKIMDEX_VERSION="${PROJECT_VERSION}")
set(modules _core)
if(SKIMDEX_WITH_TOOLKITS)
  nanobind_add_module(_seismic STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN skimdex_seismic seismic.cpp)
  target_link_libraries(_seismic PRIVATE skimdex_seismic)
  list(APPEND modules _seismic)
endif()
set(package ${PROJECT_BINARY_DIR}/${python_folder}/skimdex)
foreach(module IN LISTS modules)
  # A program may load libskimdex beside it.
  target_link_options(${module} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(${module} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/../../..)
endforeach()
file(GLOB files CONFIGURE_DEPENDS skimdex/*.py skimdex/*.pyi skimdex/py.typed)
list(APPEND files ${PROJECT_SOURCE_DIR}/include/skimdex/detail/nameless_file.h)
file(MAKE_DIRECTORY ${package})
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()

install(FILES ${files} DESTINATION ${install_python}/skimdex COMPONENT core)
