/** For text that someone else passes on to a chat: a zero-width space keeps each mention from ringing. */
export function disarmMentions(text: string): string {
  return text.replace(/@(?=everyone|here|channel|all\b|room\b)|<(?=[!@])/gi, "$&\u200b");
}
