// A g++.exe for Wine, which has none. It hands its work to MinGW's compiler on the Linux side.
//
// Wine cannot wait for a Linux process, so the two talk through files. run.py has the other end.
#include <direct.h>
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <windows.h>

static void write_word(FILE* file, const wchar_t* word) {
  fwrite(word, sizeof(wchar_t), wcslen(word) + 1, file);
}

int wmain(int count, wchar_t** words) {
  wchar_t folder[4096], draft[4096], request[4096], reply[4096];
  swprintf(draft, 4096, L"%ls\\%lu-%llu", _wgetenv(L"RELAY_FOLDER"), GetCurrentProcessId(),
           GetTickCount64());
  swprintf(request, 4096, L"%ls.request", draft);
  swprintf(reply, 4096, L"%ls.reply", draft);

  FILE* file = _wfopen(draft, L"wb");
  write_word(file, _wgetcwd(folder, 4096));
  for (int i = 1; i < count; ++i) write_word(file, words[i]);
  fclose(file);
  _wrename(draft, request);

  while (!(file = _wfopen(reply, L"rb"))) Sleep(5);
  const int status = fgetc(file);
  _setmode(_fileno(stdout), _O_BINARY);
  for (int byte; (byte = fgetc(file)) != EOF;) putchar(byte);
  fclose(file);
  _wremove(reply);
  return status;
}
