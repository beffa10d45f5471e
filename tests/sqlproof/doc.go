// Package sqlproof tests the SQL guard's promise from outside: through the binary, on every SQL server.
package sqlproof
