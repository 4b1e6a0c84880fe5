cmake_minimum_required(VERSION 3.16)
project(toolberth_cpp_examples CXX)

find_package(toolberth 0.1 REQUIRED)
set(TOOLBERTH toolberth::toolberth CACHE STRING "toolberth::toolberth or toolberth::static")

add_executable(quickstart quickstart.cpp)
target_compile_features(quickstart PRIVATE cxx_std_17)
target_link_libraries(quickstart PRIVATE ${TOOLBERTH})
