# Writes a header that holds files as EMBEDDED[], each with its `name` and its `text`.
function(embed_files header)
  set(rows "")
  foreach(file IN LISTS ARGN)
    get_filename_component(name ${file} NAME)
    file(READ ${file} digits HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" text ${digits})
    string(APPEND rows "{\"${name}\", \"${text}\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${header} @ONLY
       CONTENT "static const struct { const char *name, *text; } EMBEDDED[] = {\n@rows@};\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
endfunction()
