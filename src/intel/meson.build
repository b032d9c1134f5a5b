subdir('hw')
subdir('compiler')
