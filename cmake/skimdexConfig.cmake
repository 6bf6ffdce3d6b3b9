# skimdex::skimdex and skimdex::pipeline need no other package. skimdex::root, for skimdex/root.h, is there if ROOT is found.
# It is written out, since install(EXPORT) would record the folder that a wheel is staged in.
if(NOT TARGET skimdex::skimdex)
  get_filename_component(_skimdex_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(skimdex::skimdex SHARED IMPORTED)
  add_library(skimdex::pipeline SHARED IMPORTED)
  set_target_properties(skimdex::skimdex PROPERTIES IMPORTED_LOCATION "${_skimdex_prefix}/lib/libskimdex.so")
  set_target_properties(skimdex::pipeline PROPERTIES IMPORTED_LOCATION "${_skimdex_prefix}/lib/libskimdex-pipeline.so")
  set_target_properties(skimdex::skimdex skimdex::pipeline PROPERTIES
                        INTERFACE_INCLUDE_DIRECTORIES "${_skimdex_prefix}/include"
                        INTERFACE_COMPILE_FEATURES cxx_std_20)
  unset(_skimdex_prefix)
endif()

if(NOT TARGET ROOT::ROOTDataFrame)
  find_package(ROOT QUIET COMPONENTS ROOTDataFrame)
endif()
if(TARGET ROOT::ROOTDataFrame AND NOT TARGET skimdex::root)
  add_library(skimdex::root INTERFACE IMPORTED)
  target_link_libraries(skimdex::root INTERFACE skimdex::skimdex ROOT::ROOTDataFrame)
endif()
