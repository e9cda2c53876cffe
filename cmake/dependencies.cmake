# Without the library of a reader that is an option, its formats get an error that names it.

find_package(PkgConfig REQUIRED)

pkg_check_modules(JANSSON QUIET jansson)
if(NOT JANSSON_FOUND)
  message(FATAL_ERROR "Jansson is missing: install libjansson-dev (apt) or jansson-devel (dnf).")
endif()

# Plain flags rather than imported targets, so that the installed saep.pc and CMake package need no
# other package's files.
include_directories(SYSTEM ${JANSSON_INCLUDE_DIRS})
set(predict_dependencies ${JANSSON_LDFLAGS} -pthread -lm)
set(all_dependencies ${predict_dependencies} -ldl)
set(reader_definitions "")

macro(find_reader name module formats apt dnf)
  option(SAEP_WITH_${name} "Read ${formats}" ON)
  if(SAEP_WITH_${name})
    pkg_check_modules(SAEP_${name} QUIET ${module})
    set(advice "install ${apt} (apt) or ${dnf} (dnf)")
    if(SAEP_${name}_FOUND)
      include_directories(SYSTEM ${SAEP_${name}_INCLUDE_DIRS})
      list(APPEND all_dependencies ${SAEP_${name}_LDFLAGS})
      list(APPEND reader_definitions SAEP_HAVE_${name}=1)
    elseif(SAEP_REQUIRE_READERS OR SKBUILD)
      message(FATAL_ERROR "${module} is needed to read ${formats}: ${advice}.")
    else()
      message(WARNING "Without ${module} this build cannot read ${formats}: ${advice}.")
    endif()
  endif()
endmacro()

find_reader(ZLIB zlib "gzip" zlib1g-dev zlib-devel)
find_reader(PNG libpng "PNG" libpng-dev libpng-devel)
find_reader(JPEG libjpeg "JPEG" libjpeg-dev libjpeg-turbo-devel)
find_reader(ARCHIVE libarchive "zip, tar, xz, zstd and xlsx" libarchive-dev libarchive-devel)
find_reader(EXPAT expat "xlsx" libexpat1-dev expat-devel)

# Before 4.5, libtiff could be kept from printing only for the whole process.
pkg_check_modules(PICTURES QUIET libtiff-4>=4.5 libwebp libwebpdemux)
find_path(STB_INCLUDE_DIR stb/stb_image.h)
if(NOT PICTURES_FOUND OR NOT STB_INCLUDE_DIR)
  message(FATAL_ERROR "libtiff 4.5, libwebp or stb_image is missing: install libtiff-dev, "
          "libwebp-dev and libstb-dev (apt), or libtiff-devel, libwebp-devel and stb_image-devel (dnf).")
endif()
include_directories(SYSTEM ${PICTURES_INCLUDE_DIRS} ${STB_INCLUDE_DIR})
list(APPEND all_dependencies ${PICTURES_LDFLAGS})

if(SAEP_MPI AND NOT SKBUILD)
  find_package(MPI QUIET COMPONENTS C)
  if(NOT MPI_C_FOUND)
    message(STATUS "No saep-mpi: install libopenmpi-dev (apt) or openmpi-devel (dnf) to build it.")
  endif()
endif()
