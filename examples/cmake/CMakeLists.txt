cmake_minimum_required(VERSION 4.4)
project(train LANGUAGES CXX)

find_package(convae 1.0 REQUIRED)

add_executable(train train.cpp)
target_compile_features(train PRIVATE cxx_std_23)
target_link_libraries(train PRIVATE convae::convae)
