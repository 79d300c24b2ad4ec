package s3

import (
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const maxKeys = 1000

var byteRange = regexp.MustCompile(`^bytes=(\d*)-(\d*)$`)

// object is never edited once stored, so a reply may share its body.
type object struct {
	body     []byte
	etag     string
	modified time.Time
	header   map[string]string
}

func newObject(body []byte, sent http.Header) object {
	header := map[string]string{"Content-Type": "binary/octet-stream", "X-Amz-Server-Side-Encryption": "AES256"}
	for name := range sent {
		if name == "Content-Type" || name == "Cache-Control" ||
			strings.HasPrefix(name, "X-Amz-Meta-") || strings.HasPrefix(name, "X-Amz-Server-Side-Encryption") {
			header[name] = sent.Get(name)
		}
	}
	return object{body: body, etag: fmt.Sprintf(`"%x"`, md5Sum(body)), modified: now(), header: header}
}

func (o object) matches(etag string) bool {
	return etag == "*" || strings.Trim(etag, `"`) == strings.Trim(o.etag, `"`)
}

// checkWrite applies the conditions of a put or a delete.
func (b *bucket) checkWrite(r *request) *apiError {
	current, exists := b.objects[r.key]
	match, noneMatch := r.header.Get("If-Match"), r.header.Get("If-None-Match")
	switch {
	case noneMatch != "" && noneMatch != "*":
		return notImplemented()
	case match != "" && !exists:
		return noSuchKey()
	case noneMatch != "" && exists, match != "" && !current.matches(match):
		return preconditionFailed()
	}
	return nil
}

func (b *bucket) putObject(r *request) (reply, *apiError) {
	if err := b.checkWrite(r); err != nil {
		return reply{}, err
	}
	o := newObject(r.body, r.header)
	// A checksum has been verified by now; keeping it lets the reader verify its download.
	maps.Copy(o.header, checksums(r.header))
	b.objects[r.key] = o
	return stored(o, r), nil
}

func checksums(header http.Header) map[string]string {
	found := map[string]string{}
	for name := range header {
		if strings.HasPrefix(name, "X-Amz-Checksum-Crc") || strings.HasPrefix(name, "X-Amz-Checksum-Sha") {
			found[name] = header.Get(name)
		}
	}
	return found
}

func stored(o object, r *request) reply {
	header := checksums(r.header)
	header["ETag"] = o.etag
	return reply{header: header}
}

func (b *bucket) getObject(r *request) (reply, *apiError) {
	o, ok := b.objects[r.key]
	if !ok {
		return reply{}, noSuchKey()
	}
	if etag := r.header.Get("If-Match"); etag != "" && !o.matches(etag) {
		return reply{}, preconditionFailed()
	}
	answer := reply{body: o.body, header: maps.Clone(o.header)}
	answer.header["ETag"] = o.etag
	answer.header["Last-Modified"] = o.modified.Format(http.TimeFormat)
	answer.header["Accept-Ranges"] = "bytes"
	if o.matches(r.header.Get("If-None-Match")) {
		return reply{status: http.StatusNotModified, header: answer.header}, nil
	}
	if bounds := byteRange.FindStringSubmatch(r.header.Get("Range")); bounds != nil {
		return slice(answer, bounds[1], bounds[2])
	}
	return answer, nil
}

// slice narrows a reply to a byte range, either bound of which may be empty.
func slice(whole reply, from, to string) (reply, *apiError) {
	size := len(whole.body)
	first, fromErr := strconv.Atoi(from)
	last, toErr := strconv.Atoi(to)
	if fromErr != nil {
		first, last = max(size-last, 0), size-1
	}
	if toErr != nil || last >= size {
		last = size - 1
	}
	if first > last {
		return reply{}, &apiError{http.StatusRequestedRangeNotSatisfiable, "InvalidRange", "The requested range is not satisfiable"}
	}
	maps.DeleteFunc(whole.header, func(name, _ string) bool { return strings.HasPrefix(name, "X-Amz-Checksum-") })
	whole.header["Content-Range"] = fmt.Sprintf("bytes %d-%d/%d", first, last, size)
	return reply{status: http.StatusPartialContent, header: whole.header, body: whole.body[first : last+1]}, nil
}

func (b *bucket) deleteObject(r *request) (reply, *apiError) {
	if err := b.checkWrite(r); err != nil {
		return reply{}, err
	}
	delete(b.objects, r.key)
	return reply{status: http.StatusNoContent}, nil
}

func (b *bucket) deleteObjects(r *request) (reply, *apiError) {
	type entry struct{ Key string }
	asked, err := decodeXML[struct {
		Object []entry
		Quiet  bool
	}](r.body)
	if err != nil || len(asked.Object) == 0 || len(asked.Object) > maxKeys {
		return reply{}, malformedXML()
	}
	var result struct {
		XMLName xml.Name `xml:"DeleteResult"`
		Deleted []entry
	}
	for _, o := range asked.Object {
		delete(b.objects, o.Key)
	}
	if !asked.Quiet {
		result.Deleted = asked.Object
	}
	return xmlReply(result)
}
