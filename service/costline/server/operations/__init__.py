"""Every read and write of the service. The API, the pages and jobs call these, and these call the library."""
