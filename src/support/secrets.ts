const NAME = String.raw`(?:pass(?:word|wd|phrase)|secret|token|credential|(?:api|access|private)[-_]?key)\w{0,20}`;
const VALUE = String.raw`(?:"[^"\n]*"?|'[^'\n]*'?|\S+)`;

/** Each has what stays as its first group. */
const CREDENTIALS = [
  /(:\/\/)[^\s/]+(?=@)/g,
  /(\bBearer +|\bAuthorization: *\w+ +)\S+/gi,
  new RegExp(String.raw`(${NAME}(?:=|: +|["']: *))${VALUE}`, 'gi'),
  new RegExp(String.raw`(--[\w-]{0,30}${NAME} +)${VALUE}`, 'gi'),
];

/** For text from a node that we keep: hides whatever it labels as a credential. */
export function hideCredentials(text: string): string {
  return CREDENTIALS.reduce((shown, pattern) => shown.replace(pattern, '$1(hidden)'), text);
}
