package rules

import "github.com/jackc/pgerrcode"

// Mappings from IAM identities to roles.
var (
	MappingDenied = add(Rule{
		ID: "iam-denied", Construct: "AWS IAM GRANT or REVOKE of a role that the user does not administer", Evidence: Documented, Seen: "2026-10-16",
		Code: pgerrcode.InsufficientPrivilege, Message: `permission denied to %s IAM trust with role "%s"`,
		Hint:    "Connect as admin. The role admin needs no mapping: the IAM action dsql:DbConnectAdmin gives it.",
		Example: "AWS IAM GRANT admin TO 'arn:aws:iam::123456789012:role/app'",
	})
	MappingNeedsLogin = add(Rule{
		ID: "iam-needs-login", Construct: "AWS IAM GRANT of a role without LOGIN", Evidence: Chosen, Seen: "2026-12-25",
		Code: pgerrcode.InvalidGrantOperation, Message: `role "%s" must have the LOGIN attribute`,
		Hint: "Create the role WITH LOGIN.",
	})
	UnmappedARN = add(Rule{
		ID: "iam-unmapped", Construct: "AWS IAM REVOKE of a mapping that does not exist", Evidence: Observed, Seen: "2026-10-16",
		Code: pgerrcode.UndefinedObject, Message: `IAM role "%s" does not exist`,
		Hint: "sys.iam_pg_role_mappings lists the mappings.",
	})
)
