package s3

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"strconv"
)

const (
	minPartSize = 5 << 20
	maxParts    = 10000
)

type upload struct {
	key    string
	header http.Header
	parts  map[int]object
}

func (b *bucket) createUpload(r *request, serial uint64) (reply, *apiError) {
	id := fmt.Sprintf("upload-%d", serial)
	b.uploads[id] = &upload{key: r.key, header: r.header, parts: map[int]object{}}
	return xmlReply(struct {
		XMLName     xml.Name `xml:"InitiateMultipartUploadResult"`
		Bucket, Key string
		UploadID    string `xml:"UploadId"`
	}{Bucket: r.bucket, Key: r.key, UploadID: id})
}

func (b *bucket) continueUpload(r *request) (reply, *apiError) {
	id := r.query.Get("uploadId")
	u, ok := b.uploads[id]
	if !ok || u.key != r.key {
		return reply{}, &apiError{http.StatusNotFound, "NoSuchUpload",
			"The specified upload does not exist. The upload ID may be invalid, or the upload may have been aborted or completed."}
	}
	switch r.method {
	case http.MethodPut:
		return u.addPart(r)
	case http.MethodDelete:
		delete(b.uploads, id)
		return reply{status: http.StatusNoContent}, nil
	}
	if err := b.checkWrite(r); err != nil {
		return reply{}, err
	}
	o, err := u.assemble(r.body)
	if err != nil {
		return reply{}, err
	}
	b.objects[r.key] = o
	delete(b.uploads, id)
	return xmlReply(struct {
		XMLName                     xml.Name `xml:"CompleteMultipartUploadResult"`
		Location, Bucket, Key, ETag string
	}{Location: "https://" + r.bucket + ".s3.amazonaws.com/" + r.key, Bucket: r.bucket, Key: r.key, ETag: o.etag})
}

func (u *upload) addPart(r *request) (reply, *apiError) {
	number, err := strconv.Atoi(r.query.Get("partNumber"))
	if err != nil || number < 1 || number > maxParts {
		return reply{}, badRequest("InvalidArgument", "Part number must be an integer between 1 and 10000, inclusive")
	}
	u.parts[number] = newObject(r.body, nil)
	return stored(u.parts[number], r), nil
}

func (u *upload) assemble(manifest []byte) (object, *apiError) {
	listed, err := decodeXML[struct {
		Part []struct {
			PartNumber int
			ETag       string
		}
	}](manifest)
	if err != nil || len(listed.Part) == 0 {
		return object{}, malformedXML()
	}
	var body, sums []byte
	for i, entry := range listed.Part {
		part, ok := u.parts[entry.PartNumber]
		switch {
		case i > 0 && entry.PartNumber <= listed.Part[i-1].PartNumber:
			return object{}, badRequest("InvalidPartOrder",
				"The list of parts was not in ascending order. Parts must be ordered by part number.")
		case !ok || !part.matches(entry.ETag):
			return object{}, badRequest("InvalidPart", "One or more of the specified parts could not be found.")
		case i < len(listed.Part)-1 && len(part.body) < minPartSize:
			return object{}, badRequest("EntityTooSmall", "Your proposed upload is smaller than the minimum allowed size")
		}
		body, sums = append(body, part.body...), append(sums, md5Sum(part.body)...)
	}
	o := newObject(body, u.header)
	o.etag = fmt.Sprintf(`"%x-%d"`, md5Sum(sums), len(listed.Part))
	return o, nil
}
