# launcher.ps1 HOST EVENT [PAYLOAD]: finds cg and runs `cg hook HOST EVENT`. It is launcher.sh for PowerShell, and
# shares its files under <data>/bin. A flag for cg stands in one argument with EVENT.
#
# Windows PowerShell 5.1 must be able to read it: ASCII only, and no operator of version 7.
param([string] $Agent, [string] $Hook, [string] $Piped)

$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
[bool] $onWindows = $env:OS -eq 'Windows_NT'
[string] $program = if ($onWindows) { 'cg.exe' } else { 'cg' }
[bool] $isComing = $false
[Text.Encoding] $utf8 = [Text.UTF8Encoding]::new($false)

# The same folders as cg/src/paths/mod.rs.
function Get-Folder([string] $Xdg, [string] $Usual) {
    if ($env:CORRECTIONGUY_HOME) { return [IO.Path]::GetFullPath($env:CORRECTIONGUY_HOME) }
    if ($onWindows) { return "$env:APPDATA/correctionguy" }
    if ($Xdg.StartsWith('/')) { return "$Xdg/correctionguy" }
    "$env:HOME/$Usual/correctionguy"
}

function Read-Text([string] $Path) {
    if ([IO.File]::Exists($Path)) { [IO.File]::ReadAllText($Path) } else { '' }
}

# Bytes, since PowerShell's own pipes change text to the system's code page.
function Read-Payload {
    if ($Piped) { return , $utf8.GetBytes($Piped) }
    $payload = [IO.MemoryStream]::new()
    if ([Console]::IsInputRedirected) { [Console]::OpenStandardInput().CopyTo($payload) }
    , $payload.ToArray()
}

function Invoke-Program([string] $Path, [string] $Arguments) {
    $start = [Diagnostics.ProcessStartInfo]::new($Path, $Arguments)
    $start.UseShellExecute = $false
    $start.CreateNoWindow = $true
    $start.RedirectStandardInput = $true
    $start.RedirectStandardOutput = $true
    $start.RedirectStandardError = $true
    [Diagnostics.Process]::Start($start)
}

# Ends the script if there is such a program.
function Invoke-Cg([string] $Path) {
    if (-not [IO.File]::Exists($Path)) { return }
    try { $cg = Invoke-Program $Path "hook $Agent $Hook" } catch { return }
    [byte[]] $payload = Read-Payload
    try {
        $cg.StandardInput.BaseStream.Write($payload, 0, $payload.Length)
        $cg.StandardInput.Close()
    } catch [IO.IOException] {
        Write-Verbose 'cg had no need of the payload.'
    }
    $reason = [IO.MemoryStream]::new()
    $reading = $cg.StandardError.BaseStream.CopyToAsync($reason)
    $cg.StandardOutput.BaseStream.CopyTo([Console]::OpenStandardOutput())
    if ($Hook -ne 'Wake') { exit 0 }
    # A wake hook answers with its standard error and its exit status.
    $reading.Wait()
    $cg.WaitForExit()
    $reason.WriteTo([Console]::OpenStandardError())
    exit $cg.ExitCode
}

# Other programs are called cg too. A relative entry of the PATH would run a file of the project's.
function Find-OnPath {
    [string] $cargo = if ($env:CARGO_HOME) { $env:CARGO_HOME } else { "$HOME/.cargo" }
    foreach ($folder in "$env:PATH".Split([IO.Path]::PathSeparator) + "$cargo/bin") {
        [string] $candidate = "$folder/$program"
        if ($folder -notmatch '^(/|\\\\|[A-Za-z]:[\\/])' -or -not [IO.File]::Exists($candidate)) { continue }
        if (Test-Ours $candidate 500) { return $candidate }
    }
}

function Test-Ours([string] $Path, [int] $Milliseconds) {
    try { $asked = Invoke-Program $Path '--version' } catch { return $false }
    $said = $asked.StandardOutput.ReadLineAsync()
    if ($said.Wait($Milliseconds)) { return $said.Result -like 'cg * (Correction Guy)*' }
    $asked.Kill()
    $false
}

# The downloaded programs, the newest first.
function Get-Download {
    if (-not [IO.Directory]::Exists($bin)) { return }
    [IO.Directory]::GetDirectories($bin, 'v*') | ForEach-Object { [IO.FileInfo] "$_/$program" } |
        Where-Object { $_.Exists } | Sort-Object LastWriteTimeUtc -Descending
}

function Get-Release {
    [string] $target = 'x86_64-pc-windows-msvc'
    if (-not $onWindows) {
        [string] $cpu = if ("$(uname -m)" -eq 'x86_64') { 'x86_64' } else { 'aarch64' }
        $target = if ("$(uname -s)" -eq 'Darwin') { "$cpu-apple-darwin" } else { "$cpu-unknown-linux-musl" }
    }
    [string] $mirror = $env:CORRECTIONGUY_MIRROR
    [string] $aboveTables = ((Read-Text "$config/config.toml") -split '(?m)^\s*\[')[0]
    if (-not $mirror -and $aboveTables -match '(?m)^\s*mirror\s*=\s*["''] *([^"'' ]*)') { $mirror = $Matches[1] }
    if (-not $mirror) { $mirror = "$($data.repository)/releases/download" }
    [string] $url = "$($mirror.TrimEnd('/'))/v$($data.version)/cg-$target.tar.gz"
    [string] $sha256 = $data.sha256.$target
    @{ Url = $url; Sha256 = $sha256; Attempt = "$($url -replace '.*@') $($url.Length) $sha256" }
}

# <data>/bin/failed has a line for what was tried, then the failures in a row, the time of the last and its cause.
# A new version or mirror is tried at once. Otherwise the wait grows from a minute to about four hours.
function Get-Failure([hashtable] $Release) {
    [string[]] $lines = (Read-Text "$bin/failed") -split "`n"
    if ($lines[0] -ne $Release.Attempt -or "$($lines[1])" -notmatch '^(\d{1,6}) (\d{1,12}) (.*)') { return @{ Times = 0 } }
    [long] $waited = [DateTimeOffset]::UtcNow.ToUnixTimeSeconds() - [long] $Matches[2]
    [double] $wait = 60 * [Math]::Pow(4, [Math]::Min([int] $Matches[1] - 1, 4))
    @{ Times = [int] $Matches[1]; Cause = $Matches[3]; IsRecent = $waited -ge 0 -and $waited -lt $wait }
}

# Held until it is closed or its holder is killed.
function Get-Lock {
    try { [IO.File]::Open("$bin/download.lock", 'OpenOrCreate', 'Write', 'None') } catch [IO.IOException] { $null }
}

# Starts the one download, unless there is a reason not to. Returns the notice either way.
function Request-Download {
    $release = Get-Release
    [string] $cure = "$($data.how_to_install) cargo install --locked --path cg"
    [string] $lack = if ($installed) { "is no longer at $installed" } else { 'is not installed' }
    if (-not $release.Sha256) { return "The cg program, which does the reviewing, $lack. $cure" }
    try {
        $null = [IO.Directory]::CreateDirectory($bin)
        $lock = Get-Lock
    } catch {
        return "Cannot write $bin, so the cg program cannot be downloaded. Make it writable, or set CORRECTIONGUY_HOME to a folder that is."
    }
    $failure = Get-Failure $release
    if ($lock) { $lock.Close() }
    if ($lock -and -not $failure.IsRecent) { Invoke-Detached }
    [string] $wanted = "cg $($data.version), the program that does the reviewing"
    $script:isComing = -not $failure.Times
    if ($isComing) { return "Downloading $wanted. Reviews start when it has arrived." }
    "Could not download ${wanted}: $($failure.Cause). It is tried again later, and ``mirror`` in " +
    "$config/config.toml can name another address. $cure"
}

# A job that held the hook's streams would stall the host.
function Invoke-Detached {
    [string] $shell = [Diagnostics.Process]::GetCurrentProcess().MainModule.FileName
    if (-not $onWindows) { $shell = "$PSHOME/pwsh" }
    [string] $arguments = "-NoProfile -NonInteractive -ExecutionPolicy Bypass -File `"$PSCommandPath`" download"
    if ($onWindows) { Start-Process $shell $arguments -WindowStyle Hidden } else { $null = Invoke-Program $shell $arguments }
}

# The detached job. Its files stay in a folder of their own until they are checked.
function Save-Release {
    $release = Get-Release
    $lock = Get-Lock
    $failure = Get-Failure $release
    # Another job may have ended since the hook looked.
    if (-not $lock -or -not $release.Sha256 -or [IO.File]::Exists($pinned) -or $failure.IsRecent) { return }
    [string] $folder = [IO.Directory]::CreateDirectory("$bin/download").FullName
    try {
        Install-Archive $release $folder
        'failed', 'told' | ForEach-Object { [IO.File]::Delete("$bin/$_") }
        # Three stay, since each host updates its plugin in its own time.
        Get-Download | Select-Object -Skip 3 |
            ForEach-Object { Remove-Item -LiteralPath $_.DirectoryName -Recurse -ErrorAction Ignore }
    } catch {
        # An address may carry a password.
        [string] $cause = $_.Exception.Message -replace '\s+', ' ' -replace '://[^/ ]*@', '://'
        [long] $now = [DateTimeOffset]::UtcNow.ToUnixTimeSeconds()
        [IO.File]::WriteAllText("$bin/failed", "$($release.Attempt)`n$($failure.Times + 1) $now $cause`n")
    } finally {
        [IO.Directory]::Delete($folder, $true)
        $lock.Close()
    }
}

function Install-Archive([hashtable] $Release, [string] $Folder) {
    if ($Release.Url -notmatch '^https?://') { throw 'the mirror must start with http:// or https://' }
    # Windows PowerShell may not offer TLS 1.2 by itself.
    [Net.ServicePointManager]::SecurityProtocol = [Net.ServicePointManager]::SecurityProtocol -bor 'Tls12'
    Set-Location -LiteralPath $Folder
    try {
        Invoke-WebRequest -UseBasicParsing -TimeoutSec 600 -Uri $Release.Url -OutFile archive
        if ((Get-FileHash archive -Algorithm SHA256).Hash -ne $Release.Sha256) {
            throw "$($Release.Url) does not have the expected SHA-256"
        }
        tar -xzof archive --strip-components=1
        if ($LASTEXITCODE) { throw 'tar could not unpack it' }
        if (-not $onWindows) { chmod +x $program }
    } finally {
        Set-Location -LiteralPath $bin
    }
    if (-not (Test-Ours "$Folder/$program" 30000)) { throw "it does not run from $bin" }
    [IO.File]::SetLastWriteTimeUtc("$Folder/$program", [DateTime]::UtcNow)
    $null = [IO.Directory]::CreateDirectory("$bin/v$($data.version)")
    [IO.File]::Move("$Folder/$program", $pinned)
}

# Whether this session is yet to hear of it. With nowhere to note that, it is told at the start alone.
function Test-News([string] $Payload, [string] $Notice, [bool] $IsStart) {
    [string] $session = if ($Payload -match "`"($($data.session_keys))`" *: *`"([\w-]{1,80})") { $Matches[2] }
    [string] $told = "$session $($Notice.Split(' ')[0])"
    if ((Read-Text "$bin/told") -split "`n" -contains $told) { return $false }
    try {
        $null = [IO.Directory]::CreateDirectory($bin)
        [IO.File]::AppendAllText("$bin/told", "$told`n")
        $true
    } catch {
        $IsStart
    }
}

# The notice, once in a session. The prelude says that a reviewer is watching, so it comes only if one soon will be.
function Write-Answer([string] $Notice) {
    [string] $payload = $utf8.GetString((Read-Payload))
    $moment = $data.moments."$Agent $Hook"
    if (-not $moment) { return }
    [string] $context = if ($moment.is_start -and $isComing) { $data.prelude }
    $Notice = if (Test-News $payload $Notice $moment.is_start) { "Correction Guy is not reviewing this session. $Notice" }
    if ($Notice -and -not $moment.notice) {
        if (-not $context) { $context = $data.sender }
        $context, $Notice = "$context`nTell user once, run nothing: $Notice", ''
    }
    [string[]] $members = @(
        if ($context) { $moment.context.Replace('"<text>"', (ConvertTo-Json $context)) }
        if ($Notice) { $moment.notice.Replace('"<text>"', (ConvertTo-Json $Notice)) }
    )
    if (-not $members) { return }
    [byte[]] $reply = $utf8.GetBytes("{$($members -join ',')}`n")
    [Console]::OpenStandardOutput().Write($reply, 0, $reply.Length)
}

function Invoke-Hook {
    if ($env:CORRECTIONGUY_BIN) {
        Invoke-Cg $env:CORRECTIONGUY_BIN
        Invoke-Cg (Get-Command $env:CORRECTIONGUY_BIN -CommandType Application -ErrorAction Ignore | Select-Object -First 1).Source
        Write-Answer "CORRECTIONGUY_BIN is $env:CORRECTIONGUY_BIN, which is not a program. Correct it or unset it."
        return
    }
    Invoke-Cg $pinned
    [string] $onPath = Find-OnPath
    [string] $previous = (Get-Download | Select-Object -First 1).FullName
    # Someone who brought their own cg and never had a download needs none.
    if (-not $previous) { Invoke-Cg $onPath }
    [string] $notice = Request-Download
    Invoke-Cg $onPath
    Invoke-Cg $previous
    Write-Answer $notice
}

# Cursor runs Claude's hooks as well as its own.
if ($env:CORRECTIONGUY_NESTED -or ($Agent -eq 'claude' -and $env:CURSOR_VERSION -and -not $env:CLAUDECODE)) { exit 0 }
try {
    [string] $bin = "$(Get-Folder $env:XDG_DATA_HOME '.local/share')/bin"
    [string] $config = Get-Folder $env:XDG_CONFIG_HOME '.config'
    [string] $installed = (Read-Text "$bin/installed").Trim()
    if ($Agent -ne 'download' -and -not $env:CORRECTIONGUY_BIN) { Invoke-Cg $installed }
    $data = ConvertFrom-Json ([IO.File]::ReadAllText("$PSScriptRoot/launcher-data.json"))
    [string] $pinned = "$bin/v$($data.version)/$program"
    if ($Agent -eq 'download') { Save-Release } else { Invoke-Hook }
} catch {
    [Console]::Error.WriteLine("Correction Guy: $($_.Exception.Message)")
}
exit 0
