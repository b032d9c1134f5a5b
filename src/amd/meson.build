subdir('hw')
