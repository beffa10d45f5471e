// Package sqlproof tests the SQL tools and their guard's promise from outside: through the binary, on every SQL server.
package sqlproof
