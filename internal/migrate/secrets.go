package migrate

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"splitter/internal/stack"
)

// redactor keeps NoEcho values out of messages, in which CloudFormation may quote them.
type redactor struct {
	replacer *strings.Replacer
}

func newRedactor(values []string) redactor {
	// Hiding a value as short as "1" would garble every message, and give it away by doing so.
	const shortest = 4
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, value := range values {
		if len(value) >= shortest {
			pairs = append(pairs, value, stack.Masked)
		}
	}
	return redactor{strings.NewReplacer(pairs...)}
}

func (r redactor) text(text string) string {
	if r.replacer == nil {
		return text
	}
	return r.replacer.Replace(text)
}

func (r redactor) error(err error) error {
	if err == nil || r.text(err.Error()) == err.Error() {
		return err
	}
	return &redactedError{err, r.text(err.Error())}
}

type redactedError struct {
	cause   error
	message string
}

func (e *redactedError) Error() string { return e.message }
func (e *redactedError) Unwrap() error { return e.cause }

func (r *run) secretHash(name, value string) string {
	// The key length is valid, which is all that could fail.
	key, _ := pbkdf2.Key(sha256.New, value, []byte(r.Plan.SourceID+name), 100_000, sha256.Size)
	return hex.EncodeToString(key[:2])
}

// hash stands in for a live value in the journal.
func (r *run) hash(value string) string {
	sum := sha256.Sum256([]byte(r.Plan.SourceID + value))
	return hex.EncodeToString(sum[:6])
}
