FROM _judged('_histories', '_standings')
