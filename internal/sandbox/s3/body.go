package s3

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"hash"
	"hash/crc32"
	"hash/crc64"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// maxBody bounds the memory that one request can take.
const maxBody = 256 << 20

// readBody undoes aws-chunked encoding, if any, and adds its trailers to header.
func readBody(r io.Reader, header http.Header) ([]byte, *apiError) {
	raw, err := io.ReadAll(io.LimitReader(r, maxBody+1))
	switch {
	case err != nil:
		return nil, incompleteBody()
	case len(raw) > maxBody:
		return nil, badRequest("EntityTooLarge", "Your proposed upload exceeds the maximum allowed size")
	case !strings.Contains(header.Get("Content-Encoding"), "aws-chunked") &&
		!strings.HasPrefix(header.Get("X-Amz-Content-Sha256"), "STREAMING-"):
		return raw, nil
	}
	body, trailers, ok := joinChunks(raw)
	length := header.Get("X-Amz-Decoded-Content-Length")
	if wrongLength := length != "" && length != strconv.Itoa(len(body)); !ok || wrongLength {
		return nil, incompleteBody()
	}
	for line := range strings.Lines(string(trailers)) {
		if name, value, ok := strings.Cut(line, ":"); ok {
			header.Set(name, strings.TrimSpace(value))
		}
	}
	return body, nil
}

func joinChunks(raw []byte) (body, trailers []byte, ok bool) {
	for {
		line, rest, _ := bytes.Cut(raw, []byte("\r\n"))
		digits, _, _ := strings.Cut(string(line), ";")
		size, err := strconv.ParseInt(digits, 16, 64)
		if err != nil || size < 0 || size > int64(len(rest)) {
			return nil, nil, false
		}
		if size == 0 {
			return body, rest, true
		}
		body = append(body, rest[:size]...)
		raw = bytes.TrimPrefix(rest[size:], []byte("\r\n"))
	}
}

func verifyChecksums(body []byte, header http.Header) *apiError {
	const nvmePolynomial = 0x9a6c9329ac4bc9b5
	for name, newHash := range map[string]func() hash.Hash{
		"Content-MD5":              md5.New,
		"x-amz-checksum-sha1":      sha1.New,
		"x-amz-checksum-sha256":    sha256.New,
		"x-amz-checksum-crc32":     func() hash.Hash { return crc32.NewIEEE() },
		"x-amz-checksum-crc32c":    func() hash.Hash { return crc32.New(crc32.MakeTable(crc32.Castagnoli)) },
		"x-amz-checksum-crc64nvme": func() hash.Hash { return crc64.New(crc64.MakeTable(nvmePolynomial)) },
	} {
		sent := header.Get(name)
		if sent == "" {
			continue
		}
		h := newHash()
		h.Write(body)
		if sent != base64.StdEncoding.EncodeToString(h.Sum(nil)) {
			algorithm := strings.ToUpper(name[strings.LastIndex(name, "-")+1:])
			return badRequest("BadDigest", "The "+algorithm+" you specified did not match the calculated checksum.")
		}
	}
	return nil
}

func md5Sum(data []byte) []byte {
	sum := md5.Sum(data)
	return sum[:]
}
