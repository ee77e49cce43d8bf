SELECT * EXCLUDE (shared_family) FROM _sighting_status
