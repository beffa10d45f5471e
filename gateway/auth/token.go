// Package auth decides who is calling: a shared token, an agent's token, or an OAuth access token.
package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
)

// NewAgentToken makes a token for an agent.
func NewAgentToken() string { return "mcpg_" + randomText(32) }

// NewSharedToken makes the token of a server whose config names none.
func NewSharedToken() string { return randomText(24) }

// Hash returns what a config stores in a token's place.
func Hash(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

func randomText(size int) string {
	random := make([]byte, size)
	rand.Read(random)
	return base64.RawURLEncoding.EncodeToString(random)
}
