package connectors

import (
	"errors"
	"fmt"
	"strings"
)

// The codes that all sources share. A database's own code, such as 42703, may stand too.
const (
	ForbiddenScope    = "forbidden.scope"
	ForbiddenPolicy   = "forbidden.policy"
	ForbiddenReadOnly = "forbidden.read_only"
	RateLimited       = "rate_limited"
	Timeout           = "timeout"
	Cancelled         = "cancelled"
	NotFound          = "not_found"
	InvalidArgument   = "invalid_argument"
	InvalidArgs       = "invalid_args" // the OpenAPI tools' spelling
	Unavailable       = "unavailable"
	OutcomeUnknown    = "outcome_unknown"
	TooLarge          = "too_large"
	Internal          = "internal_error"
)

// Error is a failure that the agent is told of, as "code: message".
// The message says what would work instead, and holds no secret and nothing hidden.
type Error struct {
	Code    string
	Message string
	// Rule names the rule of the config behind a refusal, with its layer and line.
	// It may name hidden things, so it goes to the audit log and never to the agent.
	Rule string
}

// Errorf makes an *Error.
func Errorf(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// By returns a copy of the error that names the rule behind it.
func (e *Error) By(rule string) *Error {
	ruled := *e
	ruled.Rule = rule
	return &ruled
}

func (e *Error) Error() string { return e.Code + ": " + e.Message }

// Refusal reports whether a guard said no, as opposed to something going wrong.
func (e *Error) Refusal() bool {
	return strings.HasPrefix(e.Code, "forbidden.") || strings.HasPrefix(e.Code, "approval_") || e.Code == RateLimited || e.Code == Timeout
}

// CodeOf returns err's code, or Internal when it has none.
func CodeOf(err error) string {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Code
	}
	return Internal
}
