# Builds each file of profiles/ into the library as a string.
file(GLOB profiles CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/profiles/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profiles})
set(literals "")
foreach(profile IN LISTS profiles)
  file(READ ${profile} text)
  string(APPEND literals "R\"json(${text})json\",\n")
endforeach()
file(CONFIGURE OUTPUT judge/profile_texts.inc CONTENT "@literals@" @ONLY)
