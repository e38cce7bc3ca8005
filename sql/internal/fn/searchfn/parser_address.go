package searchfn

import "github.com/dsql-local/dsql-local/internal/ascii"

// address scans an email address, a URL or a host name.
func (p *parser) address(start int) (tokenType, int) {
	if start < p.hostless {
		return 0, 0
	}
	hostEnd, labelsEnd := p.host(start)
	if labelsEnd > start && p.at(labelsEnd) == '@' {
		if end := p.mailHost(labelsEnd + 1); end > 0 {
			return email, end
		}
	}
	switch {
	case hostEnd == 0:
		p.hostless = labelsEnd
	case p.at(hostEnd) == '/' && isURLCharacter(p.at(hostEnd+1)):
		return url, p.skip(hostEnd, isURLCharacter)
	}
	return host, hostEnd
}

func isURLCharacter(c byte) bool { return ' ' < c && c < 0x7f && !isAny(c, "\"<>\\^`{|}") }

// host scans labels that dots, hyphens and underscores join. The host name ends
// with the last that could be a top-level domain, or with a port after that.
func (p *parser) host(start int) (hostEnd, labelsEnd int) {
	i := p.skip(start, ascii.IsAlnum)
	for i > start && isAny(p.at(i), ".-_") && ascii.IsAlnum(p.at(i+1)) {
		end := p.skip(i+1, ascii.IsAlnum)
		if p.at(i) == '.' && end-i > 2 && p.skip(i+1, ascii.IsLetter) == end {
			hostEnd = end
		}
		i = end
	}
	if hostEnd == i && p.at(i) == ':' && ascii.IsDigit(p.at(i+1)) {
		hostEnd = p.skip(i+1, ascii.IsDigit)
	}
	return hostEnd, i
}

// mailHost scans what follows the @ of an email address.
func (p *parser) mailHost(start int) int {
	if digits := p.skip(start, ascii.IsDigit); digits > start && p.exponent(digits) > 0 {
		return 0
	}
	end, _ := p.host(start)
	return end
}

// pathState is what came last in a file's path.
type pathState int

const (
	pathFailed pathState = iota
	pathStart
	pathName
	pathNameDot
	pathSlash
	pathSlashDot
	pathTilde
	pathLeadingDot
	pathParent // the two dots
)

// pathMoves gives the state after a character. An a stands for any that may start a name.
var pathMoves = [...]map[byte]pathState{
	pathStart:      {'/': pathSlash, '~': pathTilde, '.': pathLeadingDot},
	pathName:       {'a': pathName, '-': pathName, '.': pathNameDot, '/': pathSlash},
	pathNameDot:    {'a': pathName},
	pathSlash:      {'a': pathName, '.': pathSlashDot, '~': pathTilde},
	pathSlashDot:   {'a': pathName, '.': pathParent, '/': pathSlash},
	pathTilde:      {'a': pathName, '/': pathSlash},
	pathLeadingDot: {'.': pathParent, '/': pathSlash},
	pathParent:     {'/': pathSlash},
}

// path scans as much of a file's path as ends in a name or in two dots.
func (p *parser) path(i int, state pathState) (end int) {
	if i < p.pathless && p.at(i) == '/' {
		return 0
	}
	for ; state != pathFailed; i++ {
		c := p.at(i)
		if ascii.IsAlnum(c) || c == '_' {
			c = 'a'
		}
		state = pathMoves[state][c]
		if next := p.at(i + 1); state == pathName || state == pathParent && (next == 0 || next == '/' || ascii.IsSpace(next)) {
			end = i + 1
		}
	}
	if end == 0 {
		p.pathless = max(p.pathless, i-1)
	}
	return end
}
