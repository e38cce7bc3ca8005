package rules

import "github.com/jackc/pgerrcode"

const accessDenied = "unable to accept connection, access denied"

// Logging in. No query can meet these, so package server tests them.
var (
	NoTLS = add(Rule{
		ID: "no-tls", Construct: "Connecting without TLS (under --auth token)", Evidence: Observed, Seen: "2026-10-21",
		Code: pgerrcode.ProtocolViolation, Message: "unable to accept connection, SSL is mandatory. AWS Authentication is required.",
		Hint: "Connect with sslmode=require or stricter.",
	})
	NoSNI = add(Rule{
		ID: "no-sni", Construct: "TLS without a server name (under --require-sni)", Evidence: Observed, Seen: "2026-10-21",
		Code: pgerrcode.ProtocolViolation, Message: "unable to accept connection, sni was not received",
		Hint: "Connect to a host name such as localhost, not to an IP address, with a client that sends it: libpq 14 or later.",
	})
	MalformedToken = add(Rule{
		ID: "token-form", Construct: "A password that is not an IAM token (under --auth token)", Evidence: Observed, Seen: "2026-10-21",
		Code: pgerrcode.ConnectionFailure, Message: accessDenied,
		Hint: "The password is a token from one of AWS's connectors or SDKs, or from aws dsql generate-db-connect-admin-auth-token.",
	})
	ExpiredToken = add(Rule{
		ID: "token-expired", Construct: "An expired token (under --auth token)", Evidence: Observed, Seen: "2026-10-21",
		Code: pgerrcode.ConnectionFailure, Message: accessDenied,
		Hint: "Make a token for each new connection.",
	})
	EarlyToken = add(Rule{
		ID: "token-early", Construct: "A token dated more than 5 minutes ahead (under --auth token)", Evidence: Chosen, Seen: "2026-11-09",
		Code: pgerrcode.ConnectionFailure, Message: accessDenied,
		Hint: "Set the client's clock.",
	})
	TokenAction = add(Rule{
		ID: "token-action", Construct: "A token for the wrong action (under --auth token)", Evidence: Observed, Seen: "2026-10-21",
		Code: pgerrcode.ConnectionFailure, Message: accessDenied,
		Hint: "Sign DbConnectAdmin for admin, and DbConnect for every other role.",
	})
	LoginDenied = add(Rule{
		ID: "login-denied", Construct: "Connecting as a role that is absent, lacks LOGIN or (under --auth token) has no IAM mapping", Evidence: Observed, Seen: "2026-10-21",
		Code: pgerrcode.InvalidAuthorizationSpecification, Message: accessDenied,
		Hint: "A role other than admin needs CREATE ROLE ... WITH LOGIN, and AWS IAM GRANT.",
	})
	OtherDatabase = add(Rule{
		ID: "other-database", Construct: "Connecting to a database other than postgres", Evidence: Observed, Seen: "2026-10-21",
		Code: pgerrcode.ObjectNotInPrerequisiteState, Message: `database "%s" is not currently accepting connections`,
		Hint: "A cluster has one database, postgres. Use schemas to keep things apart.",
	})
)
