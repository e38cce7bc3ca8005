package rules

// CheckFunction returns nil unless DSQL refuses PostgreSQL's function of that name.
func CheckFunction(name string) error {
	switch name {
	case "pg_advisory_lock", "pg_advisory_lock_shared", "pg_advisory_xact_lock", "pg_advisory_xact_lock_shared",
		"pg_try_advisory_lock", "pg_try_advisory_lock_shared", "pg_try_advisory_xact_lock", "pg_try_advisory_xact_lock_shared",
		"pg_advisory_unlock", "pg_advisory_unlock_shared", "pg_advisory_unlock_all":
		return AdvisoryLock.Err(name)
	case "lastval", "pg_notify", "pg_total_relation_size", "pg_cancel_backend", "pg_terminate_backend",
		"lo_creat", "lo_create", "lo_open", "lo_close", "lo_import", "lo_export", "lo_unlink",
		"lo_get", "lo_put", "lo_from_bytea", "loread", "lowrite",
		"lo_lseek", "lo_lseek64", "lo_tell", "lo_tell64", "lo_truncate", "lo_truncate64":
		return otherFunction.Err(name)
	}
	return nil
}

// CheckType returns nil unless name is that of a PostgreSQL type that DSQL has
// nowhere.
func CheckType(name string) error {
	switch name {
	case "serial", "serial2", "serial4", "serial8", "smallserial", "bigserial":
		return Serial.Err(name)
	}
	return nil
}
