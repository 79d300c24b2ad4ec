package s3

import (
	"encoding/xml"
	"net/http"
	"strconv"
)

const (
	namespace = "http://s3.amazonaws.com/doc/2006-03-01/"
	requestID = "SANDBOX0000000000"
)

// reply is an answer; the zero value is an empty 200.
type reply struct {
	status int
	header map[string]string
	body   []byte
}

func (p reply) write(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Amz-Request-Id", requestID)
	for name, value := range p.header {
		w.Header().Set(name, value)
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(p.body)))
	w.WriteHeader(max(p.status, http.StatusOK))
	if r.Method != http.MethodHead {
		_, _ = w.Write(p.body) // A client that hung up cannot be told.
	}
}

func xmlReply[T any](document T) (reply, *apiError) {
	body, err := xml.Marshal(document)
	if err != nil {
		return reply{}, &apiError{http.StatusInternalServerError, "InternalError", err.Error()}
	}
	return reply{header: map[string]string{"Content-Type": "application/xml"}, body: append([]byte(xml.Header), body...)}, nil
}

// apiError is a refusal in S3's words.
type apiError struct {
	status        int
	code, message string
}

func (e *apiError) reply(r *http.Request) reply {
	bucket, key := splitPath(r.URL.Path)
	answer, _ := xmlReply(struct { // Strings always marshal.
		XMLName       xml.Name `xml:"Error"`
		Code, Message string
		BucketName    string `xml:",omitempty"`
		Key           string `xml:",omitempty"`
		RequestID     string `xml:"RequestId"`
	}{Code: e.code, Message: e.message, BucketName: bucket, Key: key, RequestID: requestID})
	answer.status = e.status
	return answer
}

func badRequest(code, message string) *apiError {
	return &apiError{http.StatusBadRequest, code, message}
}

func noSuchBucket() *apiError {
	return &apiError{http.StatusNotFound, "NoSuchBucket", "The specified bucket does not exist"}
}

func noSuchKey() *apiError {
	return &apiError{http.StatusNotFound, "NoSuchKey", "The specified key does not exist."}
}

func preconditionFailed() *apiError {
	return &apiError{http.StatusPreconditionFailed, "PreconditionFailed", "At least one of the pre-conditions you specified did not hold"}
}

func notImplemented() *apiError {
	return &apiError{http.StatusNotImplemented, "NotImplemented", "The sandbox does not model this S3 request"}
}

func malformedXML() *apiError {
	return badRequest("MalformedXML", "The XML you provided was not well-formed or did not validate against our published schema")
}

func incompleteBody() *apiError {
	return badRequest("IncompleteBody", "You did not provide the number of bytes specified by the Content-Length HTTP header")
}
