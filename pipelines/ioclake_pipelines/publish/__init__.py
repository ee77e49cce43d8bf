"""Making what is stored visible to readers, and keeping it intact."""
