// Package fault has the errors that DynamoDB's clients see.
package fault

import (
	"errors"
	"fmt"
)

// Kind is the name of one of DynamoDB's exceptions.
type Kind string

// The exceptions that dsql-local raises.
const (
	Validation          Kind = "ValidationException"
	Serialization       Kind = "SerializationException"
	UnknownOperation    Kind = "UnknownOperationException"
	NotFound            Kind = "ResourceNotFoundException"
	TableNotFound       Kind = "TableNotFoundException"
	PolicyNotFound      Kind = "PolicyNotFoundException"
	InUse               Kind = "ResourceInUseException"
	LimitExceeded       Kind = "LimitExceededException"
	ConditionFailed     Kind = "ConditionalCheckFailedException"
	CollectionFull      Kind = "ItemCollectionSizeLimitExceededException"
	Throttled           Kind = "ProvisionedThroughputExceededException"
	TransactionCanceled Kind = "TransactionCanceledException"
	TokenMismatch       Kind = "IdempotentParameterMismatchException"
	AccessDenied        Kind = "AccessDeniedException"
	MissingSignature    Kind = "MissingAuthenticationTokenException"
	IncompleteSignature Kind = "IncompleteSignatureException"
	InvalidSignature    Kind = "InvalidSignatureException"
	UnrecognizedClient  Kind = "UnrecognizedClientException"
	Internal            Kind = "InternalServerError"
)

// Type returns the exception's name with its namespace, as a reply's __type.
func (k Kind) Type() string {
	switch k {
	case Validation:
		return "com.amazon.coral.validate#" + string(k)
	case Serialization, UnknownOperation, AccessDenied, MissingSignature, IncompleteSignature, InvalidSignature, UnrecognizedClient:
		return "com.amazon.coral.service#" + string(k)
	}
	return "com.amazonaws.dynamodb.v20120810#" + string(k)
}

// MessageMember returns what a reply calls the exception's message.
func (k Kind) MessageMember() string {
	if k == TransactionCanceled || k == TokenMismatch {
		return "Message"
	}
	return "message"
}

// Error is an exception.
type Error struct {
	Kind    Kind
	Message string
	// Members are what the reply has besides its type and message.
	Members map[string]any
	// Upfront says that DynamoDB finds the fault before it starts a transaction,
	// which it then refuses instead of cancelling it.
	Upfront bool
	// Status, unless zero, replaces the usual HTTP status.
	Status int
}

func (e *Error) Error() string { return e.Message }

// New returns an exception with a formatted message.
func New(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// Invalid returns a ValidationException.
func Invalid(format string, args ...any) *Error { return New(Validation, format, args...) }

// Parameter returns a ValidationException with DynamoDB's commonest prefix.
func Parameter(format string, args ...any) *Error {
	return Invalid("One or more parameter values were invalid: "+format, args...)
}

// Missing refuses something that DynamoDB has and dsql-local lacks.
func Missing(what string) *Error { return Invalid("dsql-local does not implement %s", what) }

// Early sets Upfront, and returns e.
func (e *Error) Early() *Error {
	e.Upfront = true
	return e
}

// WithStatus sets Status, and returns e.
func (e *Error) WithStatus(status int) *Error {
	e.Status = status
	return e
}

// With adds a member to the reply, and returns e.
func (e *Error) With(name string, value any) *Error {
	if e.Members == nil {
		e.Members = map[string]any{}
	}
	e.Members[name] = value
	return e
}

// Of returns the exception in err's chain, or nil.
func Of(err error) *Error {
	e, _ := errors.AsType[*Error](err)
	return e
}

// Is reports whether err is an exception of that kind.
func Is(err error, kind Kind) bool {
	e := Of(err)
	return e != nil && e.Kind == kind
}
