package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
)

const requestID = "00000000-0000-4000-8000-000000000000"

// Error is a refusal as AWS sends it.
type Error struct {
	Status  int
	Code    string
	Message string
}

func (e *Error) Error() string { return e.Code + ": " + e.Message }

// Refuse makes an error with status 400.
func Refuse(code, format string, args ...any) error {
	return &Error{http.StatusBadRequest, code, fmt.Sprintf(format, args...)}
}

// Reply is the answer to a call: Fields in the Query protocol, Document in the JSON protocol.
type Reply struct {
	Fields   Fields
	Document json.RawMessage
}

// Write sends the reply.
func (req *Request) Write(w http.ResponseWriter, reply Reply) {
	if req.speaksJSON() {
		req.send(w, http.StatusOK, reply.Document)
		return
	}
	req.sendXML(w, http.StatusOK, Group(req.Action+"Response",
		Group(req.Action+"Result", reply.Fields...),
		Group("ResponseMetadata", Text("RequestId", requestID))))
}

// WriteError sends an *Error in the form of the request's service, and any other error as a 500.
func (req *Request) WriteError(w http.ResponseWriter, err error) {
	refusal := &Error{http.StatusInternalServerError, "InternalFailure", err.Error()}
	errors.As(err, &refusal)
	code, message := Text("Code", refusal.Code), Text("Message", refusal.Message)
	switch {
	case req.speaksJSON():
		body, _ := json.Marshal(map[string]string{"__type": refusal.Code, "Message": refusal.Message})
		req.send(w, refusal.Status, body)
	case req.Service == S3:
		req.sendXML(w, refusal.Status, Group("Error", code, message))
	default:
		blame := "Sender"
		if refusal.Status >= http.StatusInternalServerError {
			blame = "Receiver"
		}
		req.sendXML(w, refusal.Status, Group("ErrorResponse",
			Group("Error", Text("Type", blame), code, message), Text("RequestId", requestID)))
	}
}

func (req *Request) sendXML(w http.ResponseWriter, status int, root Element) {
	var body bytes.Buffer
	root.write(&body)
	req.send(w, status, body.Bytes())
}

func (req *Request) send(w http.ResponseWriter, status int, body []byte) {
	contentType := "text/xml"
	if req.Service == CloudControl {
		contentType = "application/x-amz-json-1.0"
	} else if req.speaksJSON() {
		contentType = "application/x-amz-json-1.1"
	}
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.Header().Set("X-Amzn-Requestid", requestID)
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has gone needs no answer
}
