package llm

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
)

// This file reads the parts of image files that Go's decoders pass over or refuse.

const exifHeader = "Exif\x00\x00"

// orientationOf returns how the camera was held, which is upright if the file does not say.
func orientationOf(data []byte, format string) orientation {
	var exif []byte
	switch format {
	case "jpeg":
		exif = jpegExif(data)
	case "png":
		exif = findPNGChunk(data, "eXIf")
	case "webp":
		exif = findWebPChunk(data, "EXIF")
	}
	return exifOrientation(bytes.TrimPrefix(exif, []byte(exifHeader)))
}

// exifOrientation looks in the first directory of EXIF data. That is a count, followed by entries that are each
// a tag, a type, a length and a value.
func exifOrientation(exif []byte) orientation {
	const (
		headerSize     = 8
		entrySize      = 12
		valueOffset    = 8
		orientationTag = 0x0112
	)
	if len(exif) < headerSize {
		return orientation{}
	}
	var order binary.ByteOrder = binary.BigEndian
	if exif[0] == 'I' {
		order = binary.LittleEndian
	}
	start := int64(order.Uint32(exif[4:]))
	if start+2 > int64(len(exif)) {
		return orientation{}
	}

	entries := exif[start+2:]
	for i := range min(int(order.Uint16(exif[start:])), len(entries)/entrySize) {
		entry := entries[i*entrySize:]
		number := int(order.Uint16(entry[valueOffset:]))
		if order.Uint16(entry) == orientationTag && number < len(orientations) {
			return orientations[number]
		}
	}
	return orientation{}
}

// jpegExif looks through the segments that come before the pixels. Each is 0xff, a marker, and a length that
// counts itself.
func jpegExif(data []byte) []byte {
	const (
		markerExif   = 0xe1
		markerPixels = 0xda
	)
	rest := data[2:]
	for len(rest) >= 4 && rest[0] == 0xff && rest[1] != markerPixels {
		if rest[1] == 0xff { // This is padding.
			rest = rest[1:]
			continue
		}
		end := 2 + int(binary.BigEndian.Uint16(rest[2:]))
		if end < 4 || end > len(rest) {
			return nil
		}
		if content := rest[4:end]; rest[1] == markerExif && bytes.HasPrefix(content, []byte(exifHeader)) {
			return content
		}
		rest = rest[end:]
	}
	return nil
}

// findPNGChunk returns the content of the first chunk of a type.
func findPNGChunk(data []byte, kind string) []byte {
	rest := data[len(pngSignature):]
	for len(rest) >= pngChunkFraming {
		size := int64(binary.BigEndian.Uint32(rest)) + pngChunkFraming
		if size > int64(len(rest)) {
			return nil
		}
		if string(rest[4:8]) == kind {
			return rest[8 : size-4]
		}
		rest = rest[size:]
	}
	return nil
}

// A WebP file is a header followed by chunks. A chunk is four letters of type, four bytes of length, and the
// content, padded to an even length.
const (
	webpHeaderSize      = 12
	webpChunkHeaderSize = 8
)

// findWebPChunk returns the content of the first chunk of a type. It is nil for data that is no WebP file.
func findWebPChunk(data []byte, kind string) []byte {
	if len(data) < webpHeaderSize || string(data[8:webpHeaderSize]) != "WEBP" {
		return nil
	}
	rest := data[webpHeaderSize:]
	for len(rest) >= webpChunkHeaderSize {
		end := webpChunkHeaderSize + int64(binary.LittleEndian.Uint32(rest[4:]))
		if end > int64(len(rest)) {
			return nil
		}
		if string(rest[:4]) == kind {
			return rest[webpChunkHeaderSize:end]
		}
		rest = rest[min(end+end%2, int64(len(rest))):]
	}
	return nil
}

// firstWebPFrame makes a still of an animated WebP, which the decoder refuses. Other data is returned as it is.
func firstWebPFrame(data []byte) []byte {
	const (
		frameHeaderSize = 16
		flagAlpha       = 0x10
	)
	frame := findWebPChunk(data, "ANMF")
	if len(frame) < frameHeaderSize {
		return data
	}
	widthAndHeight := frame[6:12]
	chunks := frame[frameHeaderSize:]

	body := slices.Concat([]byte("WEBP"), chunks)
	if bytes.HasPrefix(chunks, []byte("ALPH")) {
		body = slices.Concat([]byte("WEBPVP8X"), []byte{10, 0, 0, 0, flagAlpha, 0, 0, 0}, widthAndHeight, chunks)
	}
	return append(binary.LittleEndian.AppendUint32([]byte("RIFF"), uint32(len(body))), body...)
}

// A PNG file is a signature followed by chunks. A chunk is four bytes of length, four letters of
// type, the content, and a four-byte checksum of the type and content.
const (
	pngSignature    = "\x89PNG\r\n\x1a\n"
	pngChunkFraming = 12
	pngOptionalBit  = 0x20 // set in the first letter of an optional chunk's type
)

// dropDamagedOptionalChunks removes a PNG's optional chunks whose checksums are wrong. Go's decoder
// refuses such files, but viewers accept them, so people have them. Other data is returned as it is.
func dropDamagedOptionalChunks(data []byte) []byte {
	rest, isPNG := bytes.CutPrefix(data, []byte(pngSignature))
	if !isPNG {
		return data
	}

	kept := []byte(pngSignature)
	for len(rest) >= pngChunkFraming {
		size := int64(binary.BigEndian.Uint32(rest)) + pngChunkFraming
		if size > int64(len(rest)) {
			break
		}
		chunk := rest[:size]
		rest = rest[size:]

		typeAndContent := chunk[4 : size-4]
		checksum := binary.BigEndian.Uint32(chunk[size-4:])
		required := typeAndContent[0]&pngOptionalBit == 0
		if required || crc32.ChecksumIEEE(typeAndContent) == checksum {
			kept = append(kept, chunk...)
		}
	}
	return append(kept, rest...)
}
