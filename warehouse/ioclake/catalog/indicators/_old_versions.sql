FROM _overruled('_versions')
