# Has cargo build the static and the shared library, and offers them as targets and for installing.
cmake_minimum_required(VERSION 3.21)

file(STRINGS ../../Cargo.toml version REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(bloomline VERSION ${version} LANGUAGES C)
include(GNUInstallDirs)

if(WIN32 OR CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "For Windows or another machine, run `cargo build --release -p bloomline-c`, and link its library.")
endif()
find_program(BLOOMLINE_CARGO cargo HINTS $ENV{HOME}/.cargo/bin REQUIRED)
set(BLOOMLINE_PROFILE release CACHE STRING "Cargo's profile. It ignores the build type, as dev is very slow")
set(BLOOMLINE_TARGET_DIR ${CMAKE_CURRENT_BINARY_DIR}/cargo CACHE PATH "Where cargo builds")

# Until 1.0, a minor release may change the binary interface.
set(abi ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(APPLE)
  set(soname libbloomline.${abi}.dylib)
  set(name_flag -Wl,-install_name,@rpath/${soname})
  set(system_libraries -liconv -lm)
else()
  set(soname libbloomline.so.${abi})
  set(name_flag -Wl,-soname,${soname})
  set(system_libraries -lpthread -ldl -lm)
endif()

string(REGEX REPLACE "^dev$" debug folder ${BLOOMLINE_PROFILE})
set(built ${BLOOMLINE_TARGET_DIR}/${folder}/libbloomline_c)
set(static ${CMAKE_CURRENT_BINARY_DIR}/libbloomline.a)
set(shared ${CMAKE_CURRENT_BINARY_DIR}/${soname})
set(link ${CMAKE_CURRENT_BINARY_DIR}/libbloomline${CMAKE_SHARED_LIBRARY_SUFFIX})
add_custom_target(bloomline_cargo ALL
  COMMAND ${BLOOMLINE_CARGO} rustc --locked --lib --crate-type staticlib,cdylib --profile ${BLOOMLINE_PROFILE}
          --target-dir ${BLOOMLINE_TARGET_DIR} -- -C link-arg=${name_flag}
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${built}.a ${static}
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${built}${CMAKE_SHARED_LIBRARY_SUFFIX} ${shared}
  COMMAND ${CMAKE_COMMAND} -E create_symlink ${soname} ${link}
  BYPRODUCTS ${static} ${shared} ${link}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  USES_TERMINAL VERBATIM)

if(BUILD_SHARED_LIBS)
  add_library(bloomline::bloomline SHARED IMPORTED GLOBAL)
  set_target_properties(bloomline::bloomline PROPERTIES IMPORTED_LOCATION ${shared} IMPORTED_SONAME ${soname})
else()
  add_library(bloomline::bloomline STATIC IMPORTED GLOBAL)
  set_target_properties(bloomline::bloomline PROPERTIES IMPORTED_LOCATION ${static})
  target_link_libraries(bloomline::bloomline INTERFACE ${system_libraries})
endif()
target_include_directories(bloomline::bloomline INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include)
add_dependencies(bloomline::bloomline bloomline_cargo)

# The file finds the others from where it lies, so `cmake --install --prefix` may move them all.
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN system_libraries " " system_flags)
configure_file(bloomline.pc.in bloomline.pc @ONLY)
if(PROJECT_IS_TOP_LEVEL)
  install(FILES include/bloomline.h include/bloomline.hpp TYPE INCLUDE)
  install(FILES ${static} TYPE LIB)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/bloomline.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
if(PROJECT_IS_TOP_LEVEL OR BUILD_SHARED_LIBS)
  install(PROGRAMS ${shared} ${link} TYPE LIB)
endif()
