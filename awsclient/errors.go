package awsclient

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"splitter/internal/stack"
)

// longestMessage cuts the refusals in which AWS quotes a whole template.
const longestMessage = 2000

// failure is one clean line that matches both its sentinels and its cause.
type failure struct {
	text   string
	causes []error
}

func (f *failure) Error() string   { return f.text }
func (f *failure) Unwrap() []error { return f.causes }

// credentialsError is a failure to get credentials, as opposed to AWS refusing them.
type credentialsError struct{ error }

func (e credentialsError) Unwrap() error { return e.error }

// explain names the action that failed and attaches the sentinels that the failure stands for.
func explain(action string, err error) error {
	kinds := classify(err)
	text := describe(err)
	if slices.Contains(kinds, stack.ErrCredentials) {
		text = stack.ErrCredentials.Error() + " (" + text + "): log in again (`aws sso login`), pass --profile, " +
			"or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
	}
	return &failure{action + ": " + text, append(kinds, err)}
}

func classify(err error) []error {
	if errors.Is(err, context.Canceled) {
		return nil
	}
	code, message := answer(err)
	// A role that may not be assumed is no reason to log in again.
	if _, ok := errors.AsType[credentialsError](err); ok && code != "AccessDenied" {
		return []error{stack.ErrCredentials}
	}
	switch code {
	case "ExpiredToken", "ExpiredTokenException", "InvalidClientTokenId", "InvalidAccessKeyId", "InvalidToken",
		"UnrecognizedClientException", "SignatureDoesNotMatch", "InvalidSignatureException", "IncompleteSignature",
		"MissingAuthenticationToken", "MissingAuthenticationTokenException", "TokenRefreshRequired", "AuthFailure",
		"InvalidCredentialsException", "RequestExpired":
		return []error{stack.ErrCredentials}
	case "AccessDenied", "AccessDeniedException", "UnauthorizedOperation", "NotAuthorized":
		return []error{stack.ErrDenied}
	case "ChangeSetNotFound", "ChangeSetNotFoundException", "StackNotFoundException", "ResourceNotFoundException",
		"NoSuchKey", "NoSuchBucket", "NotFound", "DBInstanceNotFound", "DBInstanceNotFoundFault", "DBClusterNotFoundFault":
		return []error{stack.ErrNotFound, stack.ErrRejected}
	case "UnsupportedActionException", "TypeNotFoundException", "InvalidAction", "UnknownOperationException", "NotImplemented":
		return []error{stack.ErrUnsupported, stack.ErrRejected}
	case "PreconditionFailed":
		return []error{stack.ErrConflict, stack.ErrRejected}
	}
	status := httpStatus(err)
	namesStackOrChangeSet := strings.HasPrefix(message, "Stack") || strings.HasPrefix(message, "ChangeSet")
	switch {
	case throttled(err) || transient(err):
		return nil
	case status == http.StatusNotImplemented:
		return []error{stack.ErrUnsupported}
	case status == http.StatusForbidden || strings.Contains(message, "not authorized to perform"):
		return []error{stack.ErrDenied}
	case namesStackOrChangeSet && strings.Contains(message, "does not exist"):
		// CloudFormation has no code for a missing stack (F45).
		return []error{stack.ErrNotFound, stack.ErrRejected}
	case status >= http.StatusBadRequest:
		return []error{stack.ErrRejected}
	}
	return nil
}

// throttled reports whether AWS turned the call away unread (F58). The SDK's own list is too wide:
// it has LimitExceededException, which in CloudFormation is a quota that no wait lifts.
func throttled(err error) bool {
	code, message := answer(err)
	return strings.Contains(code, "Throttl") || code == "SlowDown" || code == "RequestLimitExceeded" ||
		httpStatus(err) == http.StatusTooManyRequests || strings.HasPrefix(message, "Rate exceeded")
}

// transient reports whether the call may work if repeated. AWS may have acted on it all the same.
func transient(err error) bool {
	if _, ok := errors.AsType[credentialsError](err); ok || err == nil || errors.Is(err, context.Canceled) {
		return false
	}
	if hasCode(err, "RequestTimeout", "RequestTimeoutException", "RequestTimeTooSkewed",
		"OperationAborted", "ConditionalRequestConflict", "ResourceConflictException") {
		return true
	}
	status := httpStatus(err)
	_, cutShort := errors.AsType[*smithy.DeserializationError](err)
	_, noReply := errors.AsType[*smithyhttp.RequestSendError](err)
	serverFault := status >= http.StatusInternalServerError && status != http.StatusNotImplemented
	// An error that comes with a status of success is a failure to read the body.
	unreadable := status/100 == 2 || cutShort && status == 0
	return noReply || errors.Is(err, context.DeadlineExceeded) || serverFault || unreadable
}

// answer is the code and message of AWS's refusal, or empty strings for any other error.
func answer(err error) (code, message string) {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode(), refusal.ErrorMessage()
	}
	return "", ""
}

func hasCode(err error, codes ...string) bool {
	code, _ := answer(err)
	return slices.Contains(codes, code)
}

func says(err error, words string) bool {
	_, message := answer(err)
	return strings.Contains(message, words)
}

func httpResponse(err error) *smithyhttp.Response {
	if failed, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && failed.Response != nil && failed.Response.Response != nil {
		return failed.Response
	}
	return nil
}

func httpStatus(err error) int {
	if response := httpResponse(err); response != nil {
		return response.StatusCode
	}
	return 0
}

// describe is the cause on one line, without the SDK's layers and request ids.
func describe(err error) string {
	text := strings.Join(strings.Fields(cause(err)), " ")
	text, _, _ = strings.Cut(text, " (Service: ")
	if len(text) > longestMessage {
		text = strings.ToValidUTF8(text[:longestMessage/2]+" [...] "+text[len(text)-longestMessage/2:], "")
	}
	return text
}

func cause(err error) string {
	if errors.Is(err, context.Canceled) {
		return context.Canceled.Error()
	}
	if missing, ok := errors.AsType[credentialsError](err); ok {
		// The instance's role is the last link of the chain, so its absence means that no link had any.
		if strings.Contains(missing.Error(), "no EC2 IMDS role found") {
			return "none were found"
		}
		err = missing.error
	}
	if code, message := answer(err); code != "" {
		if message == "" || message == "UnknownError" {
			return strings.TrimSpace(code + " " + http.StatusText(httpStatus(err)))
		}
		if code == "ValidationError" {
			return message
		}
		return code + ": " + message
	}
	if lost, ok := errors.AsType[*url.Error](err); ok {
		host := lost.URL
		if address, err := url.Parse(lost.URL); err == nil {
			host = cmp.Or(address.Host, host)
		}
		return "no reply from " + host + ": " + lost.Err.Error()
	}
	if unreadable, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return "unreadable reply: " + unreadable.Err.Error()
	}
	if operation, ok := errors.AsType[*smithy.OperationError](err); ok {
		return operation.Err.Error()
	}
	return err.Error()
}
