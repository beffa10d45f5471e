// Values that several keys take.

#Scopes: [..."schema:read" | "tables:read" | "tables:write" | "query:raw" | "http:call" | #Ref]
#Count:  int & >=1 & <=9007199254740991 @expect(a whole number of 1 or more)
#Scalar: string | number | bool

#Text:        string & !=""                                 @expect(text that is not empty)
#ID:          =~"^[A-Za-z0-9._-]+$"                         @expect("a name made of letters, digits, '.', '_' and '-'")
#QueryName:   =~"^[A-Za-z0-9_-]+$"                          @expect("a name made of letters, digits, '_' and '-'")
#Identifier:  =~"^[A-Za-z_][A-Za-z0-9_]*$"                  @expect("a name made of letters, digits and '_' that starts with no digit")
#Hash:        =~"^[0-9a-f]{64}$"                            @expect("the token's SHA-256 as 64 lower-case hex digits, as `mcpolyglot token hash` prints it")
#URL:         =~"^(?:http|https|HTTP|HTTPS)://[^/\\s]+\\S*$" @expect("a URL that starts with http:// or https://")
#Address:     =~"^\\S*:[0-9]+$"                             @expect("a host and port such as 127.0.0.1:9464")
#Moment:      =~"^[0-9]{4}-[0-9]{2}-[0-9]{2}"               @expect("a date such as 2027-06-30, or a time such as 2027-06-30T12:00:00Z")

// A value that holds ${env:NAME}, ${file:path} or ${keychain:item}.
#Ref: =~"\\$\\{(env|file|keychain):.+\\}"
