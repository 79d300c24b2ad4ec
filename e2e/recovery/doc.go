// Package recovery tests that a run survives whatever stops it. It holds only tests.
package recovery
