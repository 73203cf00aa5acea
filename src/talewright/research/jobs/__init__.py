"""The jobs that belong to no single paper. `registry.SHARED_JOBS` names the modules here that define
`JOBS`."""
