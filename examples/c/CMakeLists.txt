cmake_minimum_required(VERSION 3.16)
project(toolberth_c_examples C)

find_package(toolberth 0.1 REQUIRED)
set(TOOLBERTH toolberth::toolberth CACHE STRING "toolberth::toolberth or toolberth::static")

foreach(example quickstart poll_loop)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE ${TOOLBERTH})
endforeach()
