package stack

import "errors"

// The failures of AWS calls that callers branch on. Match them with errors.Is.
var (
	// ErrNotFound means that the stack, change set, resource or object does not exist.
	ErrNotFound = errors.New("not found")
	// ErrCredentials means that the credentials are missing, wrong or expired.
	ErrCredentials = errors.New("no usable AWS credentials")
	// ErrDenied means that the credentials lack a permission.
	ErrDenied = errors.New("access denied")
	// ErrUnsupported means that the service cannot do this for the resource type.
	ErrUnsupported = errors.New("not supported")
	// ErrRejected means that AWS understood the request and refused it, so nothing changed.
	ErrRejected = errors.New("rejected by AWS")
	// ErrConflict means that a conditional write lost.
	ErrConflict = errors.New("already exists")
)

// WillNotAnswer reports whether AWS has turned a question down for good: it is not permitted, not offered, or refused.
// A caller that can do without the answer goes on.
func WillNotAnswer(err error) bool {
	return errors.Is(err, ErrDenied) || errors.Is(err, ErrUnsupported) || errors.Is(err, ErrRejected)
}
