import { z } from 'zod';
import { CloudError, type CloudFailure } from './port.js';

const THROTTLED_OR_CONTENDED =
  /Throttl|^RequestLimitExceeded$|^TooManyRequests|^ScalingActivityInProgress|^ResourceContention/;

const BAD_CREDENTIALS =
  /^(AuthFailure|ExpiredToken|RequestExpired|InvalidClientTokenId|UnrecognizedClient|SignatureDoesNotMatch|InvalidSignature|IncompleteSignature|MissingAuthenticationToken|InvalidSecurity|InvalidIdentityToken|IDP|CredentialsProviderError)/;

const DENIED =
  /^(UnauthorizedOperation|AccessDenied|KMSAccessDenied|AuthorizationError|OperationNotPermitted|OptInRequired)/;

/** What the SDK calls an answer without an AWS error code, such as a proxy's. */
const NO_CODE = /^(Unknown|UnknownError|Error|SyntaxError|TypeError|RequestTimeout.*|\d+)$/;

const sdkError = z.object({
  name: z.string(),
  message: z.string(),
  code: z.unknown().optional(),
  syscall: z.string().optional(),
  $metadata: z.object({ httpStatusCode: z.number().optional() }).optional(),
});

type SdkError = z.infer<typeof sdkError>;

export function toCloudError(operation: string, error: unknown): CloudError {
  if (error instanceof CloudError) return error;
  const { data } = sdkError.safeParse(error);
  if (!data) return new CloudError('unknown', `${operation}: ${String(error)}`);
  return new CloudError(classify(data), `${operation}: ${describe(data)}`);
}

/** Anything but `unknown` promises that the call had no effect, so each needs its proof. */
function classify(error: SdkError): CloudFailure {
  const { name } = error;
  if (THROTTLED_OR_CONTENDED.test(name) || BAD_CREDENTIALS.test(name)) return 'busy';
  if (DENIED.test(name)) return 'denied';

  const status = error.$metadata?.httpStatusCode;
  if (status === undefined) return neverConnected(error) ? 'busy' : 'unknown';
  if (status === 401 || status === 407 || status === 429) return 'busy';
  // Without a code it is a proxy that keeps us from AWS, and no permission is missing.
  if (status === 403) return NO_CODE.test(name) ? 'busy' : 'denied';
  return status >= 400 && status < 500 && !NO_CODE.test(name) ? 'rejected' : 'unknown';
}

function neverConnected({ code, syscall, message }: SdkError): boolean {
  return (
    code === 'ECONNREFUSED' ||
    syscall === 'connect' ||
    syscall === 'getaddrinfo' ||
    message.includes('did not establish a connection')
  );
}

/** One short line. EC2 appends a kilobyte that only STS can decode. */
function describe({ name, message, code, $metadata }: SdkError): string {
  const [line = ''] = message.split(/\n| Encoded authorization failure message/);
  const status = $metadata?.httpStatusCode;
  const label = NO_CODE.test(name) ? status && `HTTP ${status}` : name;
  const words = line.slice(0, 400) || (typeof code === 'string' && code);
  return [label, words].filter(Boolean).join(': ');
}
