//go:build !unix

package transport

func openFileLimit() int { return 2 * mostConnections }
