subdir('scoria-sim')
