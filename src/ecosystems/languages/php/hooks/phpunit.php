<?php
// PHP runs this before each program of a check. It has PHPUnit write its JUnit report where pawl looks for it.
(function () {
    $folder = getenv('PAWL_REPORTS');
    $words = $_SERVER['argv'] ?? [''];
    $isPhpUnit = preg_match('/^(phpunit|pest)[\d.-]*(\.phar)?$/', basename($words[0]));
    if (!$folder || !$isPhpUnit || preg_grep('/^--(log-junit|version|help|list-|migrate-|generate-)/', $words)) {
        return;
    }
    // A runner that the tests themselves start finds no folder, as its results are not the project's.
    putenv('PAWL_REPORTS');
    unset($_ENV['PAWL_REPORTS'], $_SERVER['PAWL_REPORTS']);
    array_splice($words, 1, 0, ['--log-junit', "$folder/PHPUnit/" . uniqid('', true) . '.xml']);
    $_SERVER['argv'] = $GLOBALS['argv'] = $words;
    $_SERVER['argc'] = $GLOBALS['argc'] = count($words);
})();
