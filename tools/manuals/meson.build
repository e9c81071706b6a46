# The manuals are written from the headers and from the command's --help, so they cannot go stale.
python = [find_program('python3', native: true), '-B']
datadir = get_option('datadir')

custom_target('reference',
  output: 'reference.html',
  depfile: 'reference.d',
  input: ['reference.py', '../../include/convae/convae.h'],
  command: [python, '@INPUT@', meson.project_version(), '@OUTPUT@', '@DEPFILE@'],
  depend_files: 'reference.css',
  install: true,
  install_dir: datadir / 'doc/convae',
)

if not meson.can_run_host_binaries()
  warning('Without an exe_wrapper to run the command, there is no man page or shell completion.')
  subdir_done()
endif

custom_target('man-page',
  output: 'convae.1',
  input: ['man_page.py', '../../docs/command.md'],
  command: [python, '@INPUT@', command],
  depend_files: 'help_pages.py',
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1',
)

foreach shell, place : {
  'bash': ['bash-completion/completions', 'convae'],
  'fish': ['fish/vendor_completions.d', 'convae.fish'],
  'zsh': ['zsh/site-functions', '_convae'],
}
  custom_target(shell + '-completion',
    output: place[1],
    input: 'completion.py',
    command: [python, '@INPUT@', shell, command],
    depend_files: ['help_pages.py', 'completion.' + shell],
    capture: true,
    install: true,
    install_dir: datadir / place[0],
  )
endforeach
