package schema

import (
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
	"github.com/mcpolyglot/mcpolyglot/schema/spelling"
)

// These live in package policy. Import that instead.
type (
	Policy     = policy.Policy
	Layer      = policy.Layer
	Level      = policy.Level
	Access     = policy.Access
	Visibility = policy.Visibility
	Origin     = policy.Origin
	Reason     = policy.Reason
	TableRule  = policy.TableRule
	ColumnRule = policy.ColumnRule
	Filter     = policy.Filter
	Name       = policy.Name
	Withheld   = policy.Withheld
)

const (
	Guardrails  = policy.Guardrails
	SourceLevel = policy.SourceLevel
	RoleLevel   = policy.RoleLevel
	AgentLevel  = policy.AgentLevel

	None  = policy.None
	Read  = policy.Read
	Write = policy.Write

	Denied  = policy.Denied
	Masked  = policy.Masked
	Visible = policy.Visible

	MaxRows           = policy.MaxRows
	StatementTimeout  = policy.StatementTimeout
	MaxWritesPerCall  = policy.MaxWritesPerCall
	IdempotencyWindow = policy.IdempotencyWindow
)

var (
	ReasonOf = policy.ReasonOf
	Nearest  = spelling.Nearest
)
