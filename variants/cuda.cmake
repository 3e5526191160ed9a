foreach(name
    hillis-steele-naive hillis-steele-barrier hillis-steele-cross-block hillis-steele-shared-naive
    hillis-steele-pingpong hillis-steele-grid-sync blelloch warp-shuffle)
  scanbench_variant(${name} cuda/${name}.cu)
endforeach()

include(fast.cmake OPTIONAL)

foreach(name cub thrust host-roundtrip)
  scanbench_variant(${name} peers/${name}.cu)
endforeach()

foreach(name cuda-copy cuda-sum)
  scanbench_variant(${name} ceilings/${name}.cu)
endforeach()
