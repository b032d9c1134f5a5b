subdir('scoria-sim')
subdir('compile')
