package migrate

import "context"

// WhileIdle runs work while holding the stack's lock, unless a run is under way.
func (s *Session) WhileIdle(ctx context.Context, command string, work func() error) error {
	return s.locked(ctx, command, func() error {
		if err := s.refuseUnderWay(ctx); err != nil {
			return err
		}
		return work()
	})
}

// Redacted gives err with each of the secrets hidden, since CloudFormation may quote one.
func Redacted(err error, secrets []string) error { return newRedactor(secrets).error(err) }

// RedactedText is Redacted for any text.
func RedactedText(text string, secrets []string) string { return newRedactor(secrets).text(text) }
