; Compiled by build.py, which defines Version, Edition and Work. It installs for one user, without
; administrator rights. Uninstalling leaves projects, settings and the cache.

[Setup]
AppId=Gridlens
AppName=Gridlens
AppVersion={#Version}
AppVerName=Gridlens {#Version}
DefaultDirName={autopf}\Gridlens
PrivilegesRequired=lowest
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
MinVersion=10.0.17763
DisableProgramGroupPage=yes
ChangesAssociations=yes
SetupIconFile={#Work}\stage\icon.ico
UninstallDisplayIcon={app}\gridlens.exe
WizardStyle=modern
Compression=lzma2/max
SolidCompression=yes
#if Edition == "cuda"
DiskSpanning=yes
DiskSliceSize=2000000000
#endif

[Tasks]
Name: "desktopicon"; Description: "{cm:CreateDesktopIcon}"; Flags: unchecked

[InstallDelete]
; An older version's libraries must not be loaded beside the new ones.
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "{#Work}\frozen\gridlens\*"; DestDir: "{app}"; Flags: ignoreversion recursesubdirs

[Icons]
Name: "{autoprograms}\Gridlens"; Filename: "{app}\gridlens.exe"
Name: "{autodesktop}\Gridlens"; Filename: "{app}\gridlens.exe"; Tasks: desktopicon

[Registry]
Root: HKA; Subkey: "Software\Classes\.gridlens"; ValueType: string; ValueData: "Gridlens.File"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\.gridpack"; ValueType: string; ValueData: "Gridlens.File"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\.gridmodel"; ValueType: string; ValueData: "Gridlens.File"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\Gridlens.File"; ValueType: string; ValueData: "Gridlens file"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\Gridlens.File\DefaultIcon"; ValueType: string; ValueData: "{app}\gridlens.exe,0"
Root: HKA; Subkey: "Software\Classes\Gridlens.File\shell\open\command"; ValueType: string; ValueData: """{app}\gridlens.exe"" ""%1"""

[Run]
Filename: "{app}\gridlens.exe"; Description: "{cm:LaunchProgram,Gridlens}"; Flags: nowait postinstall skipifsilent
